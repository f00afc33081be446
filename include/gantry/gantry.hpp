/* Optional C++17 conveniences: checks that throw, and owners that release. All are inline.
 *
 *     gantry::check(GANTRY_CUBLAS(cublasSgemm(gantry::cublas(stream), ...)));
 *
 * TensorRT's callbacks are noexcept, so catch gantry::error before returning to it. */
#ifndef GANTRY_GANTRY_HPP
#define GANTRY_GANTRY_HPP

#include <gantry/gantry.h>

#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace gantry
{

/* what() is the message that gantry_last_error() had. */
class error : public std::runtime_error
{
  public:
    explicit error(gantry_status status) : std::runtime_error(gantry_last_error()), status_(status)
    {
    }
    gantry_status status() const noexcept
    {
        return status_;
    }

  private:
    gantry_status status_;
};

/* Throws unless the status is GANTRY_OK. GANTRY_CUDA() and its like make one of a vendor's result.
 */
inline void check(gantry_status status)
{
    if (status != GANTRY_OK)
        throw error(status);
}

/* Owners */

template <auto release> struct releaser {
    template <class T> void operator()(T *object) const noexcept
    {
        release(object);
    }
};

/* A std::unique_ptr that ends with the call given. Closing a team ends its windows and contexts,
 * and closing a job its communicators, so declare their owners after the team's or the job's. */
template <class T, auto release> using owner = std::unique_ptr<T, releaser<release>>;
using unique_scope = owner<gantry_scope, gantry_scope_detach>;
using unique_comm = owner<gantry_comm, gantry_comm_release>;
using unique_job = owner<gantry_job, gantry_job_close>;
using unique_listener = owner<gantry_listener, gantry_listener_close>;
using unique_team = owner<gantry_team, gantry_team_close>;
using unique_window = owner<gantry_window, gantry_window_close>;
using unique_context = owner<gantry_context, gantry_context_close>;
using unique_host = owner<gantry_host, gantry_host_close>;
using unique_snapshot = owner<gantry_snapshot, gantry_snapshot_free>;

/* Makes an owner from a call whose last argument is its output, or throws:
 *
 *     auto scope = gantry::make<gantry::unique_scope>(gantry_scope_attach, context, nullptr); */
template <class Owner, class Open, class... Arguments>
[[nodiscard]] Owner make(Open open, Arguments &&...arguments)
{
    typename Owner::pointer object = nullptr;

    check(open(std::forward<Arguments>(arguments)..., &object));
    return Owner(object);
}

/* An owner whose copy is empty. A plugin that holds its resources in these can use its copy
 * constructor for clone(), and the clone attaches its own. Moving works as usual. */
template <class Owner> class empty_on_copy : public Owner
{
  public:
    using Owner::Owner;
    empty_on_copy() = default;
    empty_on_copy(Owner &&other) noexcept : Owner(std::move(other))
    {
    }
    empty_on_copy(const empty_on_copy &) noexcept : Owner()
    {
    }
    empty_on_copy(empty_on_copy &&) noexcept = default;
    empty_on_copy &operator=(empty_on_copy &&) noexcept = default;
    empty_on_copy &operator=(const empty_on_copy &other) noexcept
    {
        if (this != &other)
            this->reset();
        return *this;
    }
};

/* Gives the calling thread's handles back to the pool when it goes out of scope. */
struct thread_handles {
    thread_handles() = default;
    thread_handles(const thread_handles &) = delete;
    thread_handles &operator=(const thread_handles &) = delete;
    ~thread_handles()
    {
        gantry_handles_release();
    }
};

/* Handles */

/* As gantry_cublas_get() and its like. The handle is lent, not owned. */
inline cublasContext *cublas(CUstream_st *stream, gantry_scope *scope = nullptr)
{
    cublasContext *handle = nullptr;

    check(gantry_cublas_get(scope, stream, &handle));
    return handle;
}
inline cublasLtContext *cublaslt(CUstream_st *stream, gantry_scope *scope = nullptr,
                                 gantry_workspace *workspace = nullptr)
{
    cublasLtContext *handle = nullptr;

    check(gantry_cublaslt_get(scope, stream, &handle, workspace));
    return handle;
}
inline cudnnContext *cudnn(CUstream_st *stream, gantry_scope *scope = nullptr,
                           gantry_workspace *workspace = nullptr)
{
    cudnnContext *handle = nullptr;

    check(gantry_cudnn_get(scope, stream, &handle, workspace));
    return handle;
}

/* TensorRT's types */

/* Views an nvinfer1::PluginFieldCollection, having checked its layout at compile time. */
template <class Collection> const gantry_plugin_fields *fields(const Collection *collection)
{
    using Field = std::remove_pointer_t<decltype(collection->fields)>;

    static_assert(sizeof(Collection) == sizeof(gantry_plugin_fields) &&
                      sizeof(Field) == sizeof(gantry_plugin_field) &&
                      offsetof(Field, type) == offsetof(gantry_plugin_field, type) &&
                      offsetof(Field, length) == offsetof(gantry_plugin_field, length),
                  "not laid out as nvinfer1::PluginFieldCollection");
    return reinterpret_cast<const gantry_plugin_fields *>(collection);
}

/* Copies an nvinfer1::Dims of any TensorRT version. */
template <class Dims> gantry_dims dims(const Dims &theirs)
{
    gantry_dims ours{};

    ours.count = theirs.nbDims;
    for (int32_t axis = 0; axis < ours.count && axis < GANTRY_MAX_DIMS; axis++)
        ours.extents[axis] = theirs.d[axis];
    return ours;
}

} /* namespace gantry */

#endif
