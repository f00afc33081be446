<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libgantry.so.0'>
  <elf-function-symbols>
    <elf-symbol name='gantry_allreduce_advise' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_allreduce_path_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_abort' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_get' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_nccl' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_query_gin' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_release' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_shutdown' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_comm_status' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_context_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_context_open' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_context_wait' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cublas_get' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cublaslt_get' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cuda_device_count' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cuda_device_current' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cuda_device_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cuda_device_has_memory_pools' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cuda_device_reaches' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_cudnn_get' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_deadline_after_ms' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_deadline_left_ms' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dim_narrow' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dims_narrow' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dims_volume' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dims_volume_between' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dims_widen' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_driver_function' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_bits' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_bytes' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_convert' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_from' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_parse' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_dtype_to' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_engine_is_building' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_fail' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_field_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_field_find' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_gin_type_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_gpu_bind_thread' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_gpu_pair' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_configure' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_release' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_retire_stream' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_set_workspace' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_shutdown' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_trim' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_handles_warm' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_hash_bytes' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_hash_ranks' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_hash_text' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_hash_value' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_health_fields' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_health_judge' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_health_topic_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_host_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_host_open' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_at' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_count' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_int' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_real' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_status' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_item_text' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_allgather' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_connect_team' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_open' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_job_set_default' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_last_error' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_launcher_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_library_name' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_library_path' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_library_status' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_library_symbol' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_library_version' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_listener_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_listener_open' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_log_set_level' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_log_set_sink' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_path_facts_read' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_path_judge' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_path_survey' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_place_of' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_advertise' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_find' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_array' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_bool' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_dims32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_dims' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_double' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_dtype' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_float' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_int32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_int64' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_get_string' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_plugin_fields_validate' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_array' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_bool' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_bytes' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_count' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_cstring' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_dims32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_dims' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_double' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_dtype' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_envelope' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_float' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_int16' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_int32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_int32_between' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_int64' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_int8' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_string' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_uint16' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_uint32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_uint64' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_uint8' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_read_view' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_reader_finish' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_reader_init' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_reader_left' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_request_test' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_request_wait' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_rma_flush' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_rma_get' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_rma_put' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_rma_put_signal' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_rma_signal' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_scope_attach' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_scope_detach' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_setting_count' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_setting_describe' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_settings_check' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_signal_wait' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_find' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_find_cuda' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_free' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_from_json' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_gpu' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_gpu_count' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_host' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_load' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_save' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_take' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_snapshot_to_json' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_status_string' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_allgather' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_barrier' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_connect' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_describe_peer' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_progress' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_rank' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_size' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_team_status' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_version' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_allocate' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_base' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_close' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_is_mapped' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_register' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_window_size' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_workspace_carve' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_workspace_measure' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_array' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_bool' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_bytes' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_cstring' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_dims32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_dims' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_double' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_dtype' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_envelope' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_float' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_int16' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_int32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_int64' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_int8' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_string' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_uint16' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_uint32' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_uint64' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_write_uint8' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_writer_finish' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='gantry_writer_init' version='GANTRY_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='check.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <enum-decl name='gantry_library' naming-typedef-id='9ab24abf' id='43b8d1eb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_LIBRARY_CUDA' value='0'/>
      <enumerator name='GANTRY_LIBRARY_CUDART' value='1'/>
      <enumerator name='GANTRY_LIBRARY_NVML' value='2'/>
      <enumerator name='GANTRY_LIBRARY_CUBLAS' value='3'/>
      <enumerator name='GANTRY_LIBRARY_CUBLASLT' value='4'/>
      <enumerator name='GANTRY_LIBRARY_CUDNN' value='5'/>
      <enumerator name='GANTRY_LIBRARY_NCCL' value='6'/>
      <enumerator name='GANTRY_LIBRARY_HIP' value='7'/>
      <enumerator name='GANTRY_LIBRARY_HSA' value='8'/>
      <enumerator name='GANTRY_LIBRARY_UCX' value='9'/>
      <enumerator name='GANTRY_LIBRARY_PMIX' value='10'/>
    </enum-decl>
    <enum-decl name='gantry_status' naming-typedef-id='c746707e' id='f644cc72'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_OK' value='0'/>
      <enumerator name='GANTRY_ERR_INVALID_ARGUMENT' value='1'/>
      <enumerator name='GANTRY_ERR_INVALID_STATE' value='2'/>
      <enumerator name='GANTRY_ERR_NO_MEMORY' value='3'/>
      <enumerator name='GANTRY_ERR_NOT_FOUND' value='4'/>
      <enumerator name='GANTRY_ERR_NOT_SUPPORTED' value='5'/>
      <enumerator name='GANTRY_ERR_NOT_READY' value='6'/>
      <enumerator name='GANTRY_ERR_NO_LIBRARY' value='7'/>
      <enumerator name='GANTRY_ERR_NO_SYMBOL' value='8'/>
      <enumerator name='GANTRY_ERR_PERMISSION' value='9'/>
      <enumerator name='GANTRY_ERR_TIMEOUT' value='10'/>
      <enumerator name='GANTRY_ERR_PEER_LOST' value='11'/>
      <enumerator name='GANTRY_ERR_DEVICE_LOST' value='12'/>
      <enumerator name='GANTRY_ERR_CORRUPT' value='13'/>
      <enumerator name='GANTRY_ERR_OVERFLOW' value='14'/>
      <enumerator name='GANTRY_ERR_VENDOR' value='15'/>
      <enumerator name='GANTRY_ERR_SYSTEM' value='16'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <typedef-decl name='gantry_library' type-id='43b8d1eb' id='9ab24abf'/>
    <typedef-decl name='gantry_status' type-id='f644cc72' id='c746707e'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <function-decl name='gantry_library_status' mangled-name='gantry_library_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_library_status@@GANTRY_0.1'>
      <parameter type-id='9ab24abf'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='deadline.c' language='LANG_C11'>
    <class-decl name='gantry_deadline' size-in-bits='64' is-struct='yes' naming-typedef-id='1e283708' visibility='default' id='111da39b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='gantry_deadline' type-id='111da39b' id='1e283708'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <function-decl name='gantry_deadline_after_ms' mangled-name='gantry_deadline_after_ms' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_deadline_after_ms@@GANTRY_0.1'>
      <parameter type-id='9c313c2d'/>
      <return type-id='1e283708'/>
    </function-decl>
    <function-decl name='gantry_deadline_left_ms' mangled-name='gantry_deadline_left_ms' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_deadline_left_ms@@GANTRY_0.1'>
      <parameter type-id='1e283708'/>
      <return type-id='9c313c2d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='loader.c' language='LANG_C11'>
    <pointer-type-def type-id='80f4b756' size-in-bits='64' id='7d3cd834'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='gantry_library_name' mangled-name='gantry_library_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_library_name@@GANTRY_0.1'>
      <parameter type-id='9ab24abf'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_library_path' mangled-name='gantry_library_path' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_library_path@@GANTRY_0.1'>
      <parameter type-id='9ab24abf'/>
      <parameter type-id='7d3cd834'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_library_symbol' mangled-name='gantry_library_symbol' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_library_symbol@@GANTRY_0.1'>
      <parameter type-id='9ab24abf'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='63e171df'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='log.c' language='LANG_C11'>
    <enum-decl name='gantry_log_level' naming-typedef-id='8f69bd3b' id='91835fa7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_LOG_OFF' value='0'/>
      <enumerator name='GANTRY_LOG_ERROR' value='1'/>
      <enumerator name='GANTRY_LOG_WARN' value='2'/>
      <enumerator name='GANTRY_LOG_INFO' value='3'/>
      <enumerator name='GANTRY_LOG_DEBUG' value='4'/>
    </enum-decl>
    <typedef-decl name='gantry_log_level' type-id='91835fa7' id='8f69bd3b'/>
    <typedef-decl name='gantry_log_sink' type-id='b97ffbb3' id='f3b68934'/>
    <pointer-type-def type-id='f3b68934' size-in-bits='64' id='1a5367bb'/>
    <function-decl name='gantry_log_set_level' mangled-name='gantry_log_set_level' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_log_set_level@@GANTRY_0.1'>
      <parameter type-id='8f69bd3b'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_log_set_sink' mangled-name='gantry_log_set_sink' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_log_set_sink@@GANTRY_0.1'>
      <parameter type-id='1a5367bb'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='b97ffbb3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f69bd3b'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='settings.c' language='LANG_C11'>
    <class-decl name='gantry_setting_info' size-in-bits='448' is-struct='yes' naming-typedef-id='aef13c0d' visibility='default' id='3e0f1df6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='is_set' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='default_value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='problem' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='accepts' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='gantry_setting_info' type-id='3e0f1df6' id='aef13c0d'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <pointer-type-def type-id='aef13c0d' size-in-bits='64' id='004b3cac'/>
    <function-decl name='gantry_setting_count' mangled-name='gantry_setting_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_setting_count@@GANTRY_0.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_setting_describe' mangled-name='gantry_setting_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_setting_describe@@GANTRY_0.1'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='004b3cac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_settings_check' mangled-name='gantry_settings_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_settings_check@@GANTRY_0.1'>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='status.c' language='LANG_C11'>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <function-decl name='gantry_status_string' mangled-name='gantry_status_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_status_string@@GANTRY_0.1'>
      <parameter type-id='c746707e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_last_error' mangled-name='gantry_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_last_error@@GANTRY_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_fail' mangled-name='gantry_fail' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_fail@@GANTRY_0.1'>
      <parameter type-id='c746707e'/>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='version.c' language='LANG_C11'>
    <function-decl name='gantry_version' mangled-name='gantry_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_version@@GANTRY_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='fields.c' language='LANG_C11'>
    <enum-decl name='gantry_field' naming-typedef-id='5513ed88' id='894d335c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_FIELD_HOSTNAME' value='0'/>
      <enumerator name='GANTRY_FIELD_TIME_SECONDS' value='1'/>
      <enumerator name='GANTRY_FIELD_RECORDING' value='2'/>
      <enumerator name='GANTRY_FIELD_SIMULATED' value='3'/>
      <enumerator name='GANTRY_FIELD_DRIVER_VERSION' value='4'/>
      <enumerator name='GANTRY_FIELD_NVML_VERSION' value='5'/>
      <enumerator name='GANTRY_FIELD_CUDA_VERSION' value='6'/>
      <enumerator name='GANTRY_FIELD_GPUS' value='7'/>
      <enumerator name='GANTRY_FIELD_NICS' value='8'/>
      <enumerator name='GANTRY_FIELD_INDEX' value='9'/>
      <enumerator name='GANTRY_FIELD_UUID' value='10'/>
      <enumerator name='GANTRY_FIELD_NAME' value='11'/>
      <enumerator name='GANTRY_FIELD_PCI_BUS_ID' value='12'/>
      <enumerator name='GANTRY_FIELD_STATE' value='13'/>
      <enumerator name='GANTRY_FIELD_PROBLEM' value='14'/>
      <enumerator name='GANTRY_FIELD_SAMPLE_AGE_SECONDS' value='15'/>
      <enumerator name='GANTRY_FIELD_MIG_ENABLED' value='16'/>
      <enumerator name='GANTRY_FIELD_MIG_PENDING' value='17'/>
      <enumerator name='GANTRY_FIELD_SERIAL' value='18'/>
      <enumerator name='GANTRY_FIELD_VBIOS_VERSION' value='19'/>
      <enumerator name='GANTRY_FIELD_MINOR_NUMBER' value='20'/>
      <enumerator name='GANTRY_FIELD_COMPUTE_MAJOR' value='21'/>
      <enumerator name='GANTRY_FIELD_COMPUTE_MINOR' value='22'/>
      <enumerator name='GANTRY_FIELD_COMPUTE_MODE' value='23'/>
      <enumerator name='GANTRY_FIELD_PERSISTENCE_ENABLED' value='24'/>
      <enumerator name='GANTRY_FIELD_DISPLAY_ACTIVE' value='25'/>
      <enumerator name='GANTRY_FIELD_VGPU_LICENSED' value='26'/>
      <enumerator name='GANTRY_FIELD_GSP_ENABLED' value='27'/>
      <enumerator name='GANTRY_FIELD_GSP_DEFAULT' value='28'/>
      <enumerator name='GANTRY_FIELD_GSP_VERSION' value='29'/>
      <enumerator name='GANTRY_FIELD_RECOVERY_ACTION' value='30'/>
      <enumerator name='GANTRY_FIELD_NUMA_NODE' value='31'/>
      <enumerator name='GANTRY_FIELD_CPU_SET' value='32'/>
      <enumerator name='GANTRY_FIELD_GPU_NUMA_NODE' value='33'/>
      <enumerator name='GANTRY_FIELD_PCI_DEVICE_ID' value='34'/>
      <enumerator name='GANTRY_FIELD_PCI_SUBSYSTEM_ID' value='35'/>
      <enumerator name='GANTRY_FIELD_PCIE_GENERATION' value='36'/>
      <enumerator name='GANTRY_FIELD_PCIE_GENERATION_MAX' value='37'/>
      <enumerator name='GANTRY_FIELD_PCIE_GENERATION_GPU_MAX' value='38'/>
      <enumerator name='GANTRY_FIELD_PCIE_WIDTH' value='39'/>
      <enumerator name='GANTRY_FIELD_PCIE_WIDTH_MAX' value='40'/>
      <enumerator name='GANTRY_FIELD_PCIE_REPLAYS' value='41'/>
      <enumerator name='GANTRY_FIELD_FABRIC_STATE' value='42'/>
      <enumerator name='GANTRY_FIELD_FABRIC_STATUS' value='43'/>
      <enumerator name='GANTRY_FIELD_FABRIC_HEALTH' value='44'/>
      <enumerator name='GANTRY_FIELD_CLUSTER_UUID' value='45'/>
      <enumerator name='GANTRY_FIELD_CLIQUE_ID' value='46'/>
      <enumerator name='GANTRY_FIELD_UTILIZATION_PERCENT' value='47'/>
      <enumerator name='GANTRY_FIELD_MEMORY_UTILIZATION_PERCENT' value='48'/>
      <enumerator name='GANTRY_FIELD_ENCODER_UTILIZATION_PERCENT' value='49'/>
      <enumerator name='GANTRY_FIELD_DECODER_UTILIZATION_PERCENT' value='50'/>
      <enumerator name='GANTRY_FIELD_JPEG_UTILIZATION_PERCENT' value='51'/>
      <enumerator name='GANTRY_FIELD_OFA_UTILIZATION_PERCENT' value='52'/>
      <enumerator name='GANTRY_FIELD_MEMORY_TOTAL_BYTES' value='53'/>
      <enumerator name='GANTRY_FIELD_MEMORY_USED_BYTES' value='54'/>
      <enumerator name='GANTRY_FIELD_MEMORY_FREE_BYTES' value='55'/>
      <enumerator name='GANTRY_FIELD_MEMORY_RESERVED_BYTES' value='56'/>
      <enumerator name='GANTRY_FIELD_MEMORY_UNIFIED' value='57'/>
      <enumerator name='GANTRY_FIELD_BAR1_TOTAL_BYTES' value='58'/>
      <enumerator name='GANTRY_FIELD_BAR1_USED_BYTES' value='59'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_CELSIUS' value='60'/>
      <enumerator name='GANTRY_FIELD_MEMORY_TEMPERATURE_CELSIUS' value='61'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_MARGIN_CELSIUS' value='62'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_SLOWDOWN_CELSIUS' value='63'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_SHUTDOWN_CELSIUS' value='64'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_MAX_OPERATING_CELSIUS' value='65'/>
      <enumerator name='GANTRY_FIELD_TEMPERATURE_ACOUSTIC_CELSIUS' value='66'/>
      <enumerator name='GANTRY_FIELD_FAN_PERCENT' value='67'/>
      <enumerator name='GANTRY_FIELD_POWER_WATTS' value='68'/>
      <enumerator name='GANTRY_FIELD_POWER_AVERAGE_WATTS' value='69'/>
      <enumerator name='GANTRY_FIELD_POWER_INSTANT_WATTS' value='70'/>
      <enumerator name='GANTRY_FIELD_POWER_LIMIT_WATTS' value='71'/>
      <enumerator name='GANTRY_FIELD_POWER_LIMIT_ENFORCED_WATTS' value='72'/>
      <enumerator name='GANTRY_FIELD_POWER_LIMIT_DEFAULT_WATTS' value='73'/>
      <enumerator name='GANTRY_FIELD_POWER_LIMIT_MIN_WATTS' value='74'/>
      <enumerator name='GANTRY_FIELD_POWER_LIMIT_MAX_WATTS' value='75'/>
      <enumerator name='GANTRY_FIELD_ENERGY_JOULES' value='76'/>
      <enumerator name='GANTRY_FIELD_PERFORMANCE_STATE' value='77'/>
      <enumerator name='GANTRY_FIELD_CLOCK_GRAPHICS_MHZ' value='78'/>
      <enumerator name='GANTRY_FIELD_CLOCK_SM_MHZ' value='79'/>
      <enumerator name='GANTRY_FIELD_CLOCK_MEMORY_MHZ' value='80'/>
      <enumerator name='GANTRY_FIELD_CLOCK_VIDEO_MHZ' value='81'/>
      <enumerator name='GANTRY_FIELD_CLOCK_GRAPHICS_MAX_MHZ' value='82'/>
      <enumerator name='GANTRY_FIELD_CLOCK_SM_MAX_MHZ' value='83'/>
      <enumerator name='GANTRY_FIELD_CLOCK_MEMORY_MAX_MHZ' value='84'/>
      <enumerator name='GANTRY_FIELD_THROTTLE_REASONS' value='85'/>
      <enumerator name='GANTRY_FIELD_ECC_ENABLED' value='86'/>
      <enumerator name='GANTRY_FIELD_ECC_PENDING' value='87'/>
      <enumerator name='GANTRY_FIELD_ECC_CORRECTED' value='88'/>
      <enumerator name='GANTRY_FIELD_ECC_UNCORRECTED' value='89'/>
      <enumerator name='GANTRY_FIELD_ECC_CORRECTED_LIFETIME' value='90'/>
      <enumerator name='GANTRY_FIELD_ECC_UNCORRECTED_LIFETIME' value='91'/>
      <enumerator name='GANTRY_FIELD_REMAPPED_ROWS_CORRECTABLE' value='92'/>
      <enumerator name='GANTRY_FIELD_REMAPPED_ROWS_UNCORRECTABLE' value='93'/>
      <enumerator name='GANTRY_FIELD_REMAP_PENDING' value='94'/>
      <enumerator name='GANTRY_FIELD_REMAP_FAILED' value='95'/>
      <enumerator name='GANTRY_FIELD_RETIRED_PAGES_PENDING' value='96'/>
      <enumerator name='GANTRY_FIELD_XID_COUNT' value='97'/>
      <enumerator name='GANTRY_FIELD_XID_LAST' value='98'/>
      <enumerator name='GANTRY_FIELD_GPM_SUPPORTED' value='99'/>
      <enumerator name='GANTRY_FIELD_GPM_INTERVAL_SECONDS' value='100'/>
      <enumerator name='GANTRY_FIELD_GRAPHICS_ACTIVE_PERCENT' value='101'/>
      <enumerator name='GANTRY_FIELD_SM_ACTIVE_PERCENT' value='102'/>
      <enumerator name='GANTRY_FIELD_SM_OCCUPANCY_PERCENT' value='103'/>
      <enumerator name='GANTRY_FIELD_TENSOR_ACTIVE_PERCENT' value='104'/>
      <enumerator name='GANTRY_FIELD_FP64_ACTIVE_PERCENT' value='105'/>
      <enumerator name='GANTRY_FIELD_FP32_ACTIVE_PERCENT' value='106'/>
      <enumerator name='GANTRY_FIELD_FP16_ACTIVE_PERCENT' value='107'/>
      <enumerator name='GANTRY_FIELD_DRAM_ACTIVE_PERCENT' value='108'/>
      <enumerator name='GANTRY_FIELD_PCIE_TX_BYTES_PER_SECOND' value='109'/>
      <enumerator name='GANTRY_FIELD_PCIE_RX_BYTES_PER_SECOND' value='110'/>
      <enumerator name='GANTRY_FIELD_NVLINK_TX_BYTES_PER_SECOND' value='111'/>
      <enumerator name='GANTRY_FIELD_NVLINK_RX_BYTES_PER_SECOND' value='112'/>
      <enumerator name='GANTRY_FIELD_NVLINK_TX_BYTES' value='113'/>
      <enumerator name='GANTRY_FIELD_NVLINK_RX_BYTES' value='114'/>
      <enumerator name='GANTRY_FIELD_NVLINKS' value='115'/>
      <enumerator name='GANTRY_FIELD_PROCESSES' value='116'/>
      <enumerator name='GANTRY_FIELD_MIG_INSTANCES' value='117'/>
      <enumerator name='GANTRY_FIELD_XIDS' value='118'/>
      <enumerator name='GANTRY_FIELD_PEERS' value='119'/>
      <enumerator name='GANTRY_FIELD_NIC_PATHS' value='120'/>
      <enumerator name='GANTRY_FIELD_LINK' value='121'/>
      <enumerator name='GANTRY_FIELD_LINK_STATE' value='122'/>
      <enumerator name='GANTRY_FIELD_REMOTE_TYPE' value='123'/>
      <enumerator name='GANTRY_FIELD_REMOTE_PCI_BUS_ID' value='124'/>
      <enumerator name='GANTRY_FIELD_CAPABILITIES' value='125'/>
      <enumerator name='GANTRY_FIELD_SPEED_BYTES_PER_SECOND' value='126'/>
      <enumerator name='GANTRY_FIELD_REPLAY_ERRORS' value='127'/>
      <enumerator name='GANTRY_FIELD_RECOVERY_ERRORS' value='128'/>
      <enumerator name='GANTRY_FIELD_CRC_ERRORS' value='129'/>
      <enumerator name='GANTRY_FIELD_PID' value='130'/>
      <enumerator name='GANTRY_FIELD_MEMORY_BYTES' value='131'/>
      <enumerator name='GANTRY_FIELD_START_TIME_SECONDS' value='132'/>
      <enumerator name='GANTRY_FIELD_CPU_SECONDS' value='133'/>
      <enumerator name='GANTRY_FIELD_GPU_INSTANCE_ID' value='134'/>
      <enumerator name='GANTRY_FIELD_COMPUTE_INSTANCE_ID' value='135'/>
      <enumerator name='GANTRY_FIELD_MIG_PROFILE' value='136'/>
      <enumerator name='GANTRY_FIELD_SM_COUNT' value='137'/>
      <enumerator name='GANTRY_FIELD_XID' value='138'/>
      <enumerator name='GANTRY_FIELD_XID_TIME_SECONDS' value='139'/>
      <enumerator name='GANTRY_FIELD_PCI_PATH' value='140'/>
      <enumerator name='GANTRY_FIELD_NVLINK_COUNT' value='141'/>
      <enumerator name='GANTRY_FIELD_THROUGH_SWITCH' value='142'/>
      <enumerator name='GANTRY_FIELD_P2P_READ' value='143'/>
      <enumerator name='GANTRY_FIELD_P2P_WRITE' value='144'/>
      <enumerator name='GANTRY_FIELD_P2P_NVLINK' value='145'/>
      <enumerator name='GANTRY_FIELD_P2P_ATOMICS' value='146'/>
      <enumerator name='GANTRY_FIELD_RDMA' value='147'/>
    </enum-decl>
    <enum-decl name='gantry_field_kind' naming-typedef-id='7c2dfef3' id='1fd3ebe7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_FACT' value='0'/>
      <enumerator name='GANTRY_GAUGE' value='1'/>
      <enumerator name='GANTRY_COUNTER' value='2'/>
    </enum-decl>
    <enum-decl name='gantry_item_kind' naming-typedef-id='62258f1e' id='989c38a2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_ITEM_HOST' value='0'/>
      <enumerator name='GANTRY_ITEM_GPU' value='1'/>
      <enumerator name='GANTRY_ITEM_NVLINK' value='2'/>
      <enumerator name='GANTRY_ITEM_PROCESS' value='3'/>
      <enumerator name='GANTRY_ITEM_MIG' value='4'/>
      <enumerator name='GANTRY_ITEM_XID' value='5'/>
      <enumerator name='GANTRY_ITEM_PEER' value='6'/>
      <enumerator name='GANTRY_ITEM_NIC' value='7'/>
      <enumerator name='GANTRY_ITEM_NIC_PATH' value='8'/>
    </enum-decl>
    <enum-decl name='gantry_unit' naming-typedef-id='4d24b29a' id='97857ebe'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_UNIT_NONE' value='0'/>
      <enumerator name='GANTRY_UNIT_BYTES' value='1'/>
      <enumerator name='GANTRY_UNIT_BYTES_PER_SECOND' value='2'/>
      <enumerator name='GANTRY_UNIT_PERCENT' value='3'/>
      <enumerator name='GANTRY_UNIT_CELSIUS' value='4'/>
      <enumerator name='GANTRY_UNIT_WATTS' value='5'/>
      <enumerator name='GANTRY_UNIT_JOULES' value='6'/>
      <enumerator name='GANTRY_UNIT_MHZ' value='7'/>
      <enumerator name='GANTRY_UNIT_SECONDS' value='8'/>
    </enum-decl>
    <enum-decl name='gantry_value_type' naming-typedef-id='6bac9626' id='a22d971a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_VALUE_INT' value='0'/>
      <enumerator name='GANTRY_VALUE_REAL' value='1'/>
      <enumerator name='GANTRY_VALUE_BOOL' value='2'/>
      <enumerator name='GANTRY_VALUE_TEXT' value='3'/>
      <enumerator name='GANTRY_VALUE_CHOICE' value='4'/>
      <enumerator name='GANTRY_VALUE_FLAGS' value='5'/>
      <enumerator name='GANTRY_VALUE_LIST' value='6'/>
    </enum-decl>
    <class-decl name='gantry_field_info' size-in-bits='448' is-struct='yes' naming-typedef-id='f2ce8875' visibility='default' id='2f9ff1ba'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='group' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='names' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='items' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='type' type-id='6bac9626' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='unit' type-id='4d24b29a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='kind' type-id='7c2dfef3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='element' type-id='62258f1e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_field' type-id='894d335c' id='5513ed88'/>
    <typedef-decl name='gantry_field_info' type-id='2f9ff1ba' id='f2ce8875'/>
    <typedef-decl name='gantry_field_kind' type-id='1fd3ebe7' id='7c2dfef3'/>
    <typedef-decl name='gantry_item_kind' type-id='989c38a2' id='62258f1e'/>
    <typedef-decl name='gantry_unit' type-id='97857ebe' id='4d24b29a'/>
    <typedef-decl name='gantry_value_type' type-id='a22d971a' id='6bac9626'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='f2ce8875' const='yes' id='a3df0385'/>
    <pointer-type-def type-id='a3df0385' size-in-bits='64' id='a712cc7d'/>
    <pointer-type-def type-id='5513ed88' size-in-bits='64' id='80272461'/>
    <function-decl name='gantry_field_describe' mangled-name='gantry_field_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_field_describe@@GANTRY_0.1'>
      <parameter type-id='5513ed88'/>
      <return type-id='a712cc7d'/>
    </function-decl>
    <function-decl name='gantry_field_find' mangled-name='gantry_field_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_field_find@@GANTRY_0.1'>
      <parameter type-id='62258f1e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80272461'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='field_list.c' language='LANG_C11'>
    <function-decl name='gantry_plugin_fields_find' mangled-name='gantry_plugin_fields_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_find@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <return type-id='51365d2a'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='connect.c' language='LANG_C11'>
    <class-decl name='gantry_team_handle' size-in-bits='1024' is-struct='yes' naming-typedef-id='484716c8' visibility='default' id='1da8b0ed'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bytes' type-id='6f10c3ff' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_team_opts' size-in-bits='64' is-struct='yes' naming-typedef-id='4d5825dc' visibility='default' id='61df6379'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_listener' type-id='a211f377' id='663e4aa4'/>
    <typedef-decl name='gantry_team' type-id='79fc7ca6' id='7ac52ad5'/>
    <typedef-decl name='gantry_team_handle' type-id='1da8b0ed' id='484716c8'/>
    <typedef-decl name='gantry_team_opts' type-id='61df6379' id='4d5825dc'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <array-type-def dimensions='1' type-id='002ac4a6' size-in-bits='1024' id='6f10c3ff'>
      <subrange length='128' type-id='f0981eeb' id='1eb1687a'/>
    </array-type-def>
    <qualified-type-def type-id='484716c8' const='yes' id='02b4b698'/>
    <pointer-type-def type-id='02b4b698' size-in-bits='64' id='f47b9a36'/>
    <qualified-type-def type-id='4d5825dc' const='yes' id='3489dd8c'/>
    <pointer-type-def type-id='3489dd8c' size-in-bits='64' id='5b07ec52'/>
    <pointer-type-def type-id='663e4aa4' size-in-bits='64' id='f42ba88f'/>
    <pointer-type-def type-id='7ac52ad5' size-in-bits='64' id='d48e666c'/>
    <pointer-type-def type-id='d48e666c' size-in-bits='64' id='e22b0032'/>
    <function-decl name='gantry_team_connect' mangled-name='gantry_team_connect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_connect@@GANTRY_0.1'>
      <parameter type-id='f42ba88f'/>
      <parameter type-id='f47b9a36'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='5b07ec52'/>
      <parameter type-id='e22b0032'/>
      <return type-id='c746707e'/>
    </function-decl>
    <class-decl name='gantry_listener' is-struct='yes' visibility='default' is-declaration-only='yes' id='a211f377'/>
    <class-decl name='gantry_team' is-struct='yes' visibility='default' is-declaration-only='yes' id='79fc7ca6'/>
  </abi-instr>
  <abi-instr address-size='64' path='context.c' language='LANG_C11'>
    <typedef-decl name='gantry_context' type-id='2cd50a7e' id='651d6b57'/>
    <pointer-type-def type-id='651d6b57' size-in-bits='64' id='c83bf9b4'/>
    <pointer-type-def type-id='c83bf9b4' size-in-bits='64' id='d469f3ba'/>
    <function-decl name='gantry_context_open' mangled-name='gantry_context_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_context_open@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <parameter type-id='d469f3ba'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_context_close' mangled-name='gantry_context_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_context_close@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <class-decl name='gantry_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='2cd50a7e'/>
  </abi-instr>
  <abi-instr address-size='64' path='version.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <class-decl name='gantry_library_version_info' size-in-bits='640' is-struct='yes' naming-typedef-id='fd2243f1' visibility='default' id='a3fb9402'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='major' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='minor' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='patch' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='text' type-id='59daf3ef' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_library_version_info' type-id='a3fb9402' id='fd2243f1'/>
    <pointer-type-def type-id='fd2243f1' size-in-bits='64' id='3c568000'/>
    <function-decl name='gantry_library_version' mangled-name='gantry_library_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_library_version@@GANTRY_0.1'>
      <parameter type-id='9ab24abf'/>
      <parameter type-id='3c568000'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='allgather.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='320' id='36c46961'>
      <subrange length='40' type-id='f0981eeb' id='8f80b239'/>
    </array-type-def>
    <type-decl name='long long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='short int' size-in-bits='16' id='95e97e60'/>
    <class-decl name='__pthread_cond_s' size-in-bits='384' is-struct='yes' visibility='default' id='c987b47c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__wseq' type-id='f3b40860' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='__g1_start' type-id='f3b40860' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='__g_refs' type-id='0d532ec1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='__g_size' type-id='0d532ec1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='__g1_orig_size' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='__wrefs' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='__g_signals' type-id='0d532ec1' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__pthread_internal_list' size-in-bits='128' is-struct='yes' visibility='default' id='0e01899c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__prev' type-id='4d98cd5a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='__next' type-id='4d98cd5a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__pthread_mutex_s' size-in-bits='320' is-struct='yes' visibility='default' id='4c734837'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__lock' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='__count' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='__owner' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='__nusers' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='__kind' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='__spins' type-id='95e97e60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='__elision' type-id='95e97e60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='__list' type-id='518fb49c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_job' size-in-bits='6144' is-struct='yes' visibility='default' id='588cd34e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='identity' type-id='ae1e71e9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4256'>
        <var-decl name='forks' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4288'>
        <var-decl name='store' type-id='23ebbe1c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4928'>
        <var-decl name='why_no_store' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4992'>
        <var-decl name='store_lock' type-id='7a6844eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5312'>
        <var-decl name='meetings' type-id='5a0b4906' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5376'>
        <var-decl name='cache_lock' type-id='7a6844eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5696'>
        <var-decl name='cache_changed' type-id='62fab762' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6080'>
        <var-decl name='comms' type-id='37365643' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_job_store' size-in-bits='640' is-struct='yes' visibility='default' id='23ebbe1c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='assumption' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='calls' type-id='30259325' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='enter' type-id='533a8c69' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='leave' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_store' size-in-bits='384' is-struct='yes' naming-typedef-id='30259325' visibility='default' id='6d695cd0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='put' type-id='961fe1f6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='get' type-id='98c33370' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='remove' type-id='8102f025' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='close' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__' size-in-bits='64' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f72'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__low' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='__high' type-id='f0981eec' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__atomic_wide_counter' type-id='613ce450' id='f3b40860'/>
    <typedef-decl name='__pthread_list_t' type-id='0e01899c' id='518fb49c'/>
    <typedef-decl name='gantry_job' type-id='588cd34e' id='8b59ef37'/>
    <typedef-decl name='gantry_store' type-id='6d695cd0' id='30259325'/>
    <typedef-decl name='pthread_cond_t' type-id='cbb12c12' id='62fab762'/>
    <typedef-decl name='pthread_mutex_t' type-id='70681f9b' id='7a6844eb'/>
    <union-decl name='__atomic_wide_counter' size-in-bits='64' naming-typedef-id='f3b40860' visibility='default' id='613ce450'>
      <data-member access='public'>
        <var-decl name='__value64' type-id='f0981eed' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='__value32' type-id='e7f43f72' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='pthread_cond_t' size-in-bits='384' naming-typedef-id='62fab762' visibility='default' id='cbb12c12'>
      <data-member access='public'>
        <var-decl name='__data' type-id='c987b47c' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='__size' type-id='36d7f119' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='__align' type-id='95e97e5f' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='pthread_mutex_t' size-in-bits='320' naming-typedef-id='7a6844eb' visibility='default' id='70681f9b'>
      <data-member access='public'>
        <var-decl name='__data' type-id='4c734837' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='__size' type-id='36c46961' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='__align' type-id='95e97e61' visibility='default'/>
      </data-member>
    </union-decl>
    <array-type-def dimensions='1' type-id='f0981eec' size-in-bits='64' id='0d532ec1'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <type-decl name='unsigned long long int' size-in-bits='64' id='f0981eed'/>
    <pointer-type-def type-id='0e01899c' size-in-bits='64' id='4d98cd5a'/>
    <qualified-type-def type-id='8f92235e' const='yes' id='b9930aae'/>
    <pointer-type-def type-id='b9930aae' size-in-bits='64' id='a6798dcc'/>
    <pointer-type-def type-id='44158ef3' size-in-bits='64' id='37365643'/>
    <pointer-type-def type-id='8b59ef37' size-in-bits='64' id='56f49bb4'/>
    <pointer-type-def type-id='c50fd990' size-in-bits='64' id='5a0b4906'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='22ee620d' size-in-bits='64' id='533a8c69'/>
    <pointer-type-def type-id='85797f9c' size-in-bits='64' id='961fe1f6'/>
    <pointer-type-def type-id='60522ef6' size-in-bits='64' id='98c33370'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='fda39aa9' size-in-bits='64' id='8102f025'/>
    <class-decl name='gantry_comm' size-in-bits='768' is-struct='yes' visibility='default' id='44158ef3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='next' type-id='37365643' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='state' type-id='157cc0ce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='references' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='job' type-id='56f49bb4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='group' type-id='07b3133e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='primary' type-id='453f53f7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='api' type-id='165c70de' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='nccl_version' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='tag' type-id='e84913bd' visibility='default'/>
      </data-member>
    </class-decl>
    <function-decl name='gantry_job_allgather' mangled-name='gantry_job_allgather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_allgather@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='1e283708'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c746707e'/>
    </function-decl>
    <class-decl name='gantry_identity' is-struct='yes' visibility='default' is-declaration-only='yes' id='ae1e71e9'/>
    <class-decl name='gantry_meeting' is-struct='yes' visibility='default' is-declaration-only='yes' id='c50fd990'/>
    <function-type size-in-bits='64' id='22ee620d'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c746707e'/>
    </function-type>
    <function-type size-in-bits='64' id='85797f9c'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c746707e'/>
    </function-type>
    <function-type size-in-bits='64' id='60522ef6'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='c746707e'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='cache.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='infinite' id='e84913bd'>
      <subrange length='infinite' type-id='f0981eeb' id='031f2035'/>
    </array-type-def>
    <enum-decl name='gantry_comm_state' id='157cc0ce'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_COMM_PENDING' value='0'/>
      <enumerator name='GANTRY_COMM_CACHED' value='1'/>
      <enumerator name='GANTRY_COMM_EVICTED' value='2'/>
    </enum-decl>
    <class-decl name='gantry_comm' size-in-bits='768' is-struct='yes' visibility='default' id='44158ef3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='next' type-id='37365643' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='state' type-id='157cc0ce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='references' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='job' type-id='56f49bb4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='group' type-id='07b3133e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='primary' type-id='453f53f7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='api' type-id='165c70de' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='nccl_version' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='tag' type-id='e84913bd' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_comm_opts' size-in-bits='256' is-struct='yes' naming-typedef-id='f7884d2f' visibility='default' id='33dce6a2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tag' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nccl_config' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_comm' type-id='44158ef3' id='dee8ed5c'/>
    <typedef-decl name='gantry_comm_opts' type-id='33dce6a2' id='f7884d2f'/>
    <qualified-type-def type-id='f7884d2f' const='yes' id='790fe1bf'/>
    <pointer-type-def type-id='790fe1bf' size-in-bits='64' id='29001d8f'/>
    <qualified-type-def type-id='d059c647' const='yes' id='d53b4e40'/>
    <pointer-type-def type-id='d53b4e40' size-in-bits='64' id='165c70de'/>
    <pointer-type-def type-id='dee8ed5c' size-in-bits='64' id='37365644'/>
    <pointer-type-def type-id='37365644' size-in-bits='64' id='538a074b'/>
    <class-decl name='gantry_meeting' is-struct='yes' visibility='default' is-declaration-only='yes' id='c50fd991'/>
    <function-decl name='gantry_comm_get' mangled-name='gantry_comm_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_get@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='29001d8f'/>
      <parameter type-id='538a074b'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_comm_release' mangled-name='gantry_comm_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_release@@GANTRY_0.1'>
      <parameter type-id='37365644'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <class-decl name='gantry_group' is-struct='yes' visibility='default' is-declaration-only='yes' id='07b3133e'/>
    <class-decl name='gantry_primary' is-struct='yes' visibility='default' is-declaration-only='yes' id='453f53f7'/>
    <class-decl name='gantry_nccl' is-struct='yes' visibility='default' is-declaration-only='yes' id='d059c647'/>
  </abi-instr>
  <abi-instr address-size='64' path='communicator.c' language='LANG_C11'>
    <class-decl name='gantry_comm_info' size-in-bits='320' is-struct='yes' naming-typedef-id='d585b561' visibility='default' id='0b826018'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='member_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='members' type-id='a6798dcc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='tag' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='nccl_version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_comm_info' type-id='0b826018' id='d585b561'/>
    <qualified-type-def type-id='dee8ed5c' const='yes' id='88a31e8c'/>
    <pointer-type-def type-id='88a31e8c' size-in-bits='64' id='bec93f52'/>
    <pointer-type-def type-id='d585b561' size-in-bits='64' id='3e10488e'/>
    <pointer-type-def type-id='f87b68ad' size-in-bits='64' id='6e30818d'/>
    <class-decl name='ncclComm' is-struct='yes' visibility='default' is-declaration-only='yes' id='f87b68ad'/>
    <function-decl name='gantry_comm_nccl' mangled-name='gantry_comm_nccl' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_nccl@@GANTRY_0.1'>
      <parameter type-id='bec93f52'/>
      <return type-id='6e30818d'/>
    </function-decl>
    <function-decl name='gantry_comm_describe' mangled-name='gantry_comm_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_describe@@GANTRY_0.1'>
      <parameter type-id='bec93f52'/>
      <parameter type-id='3e10488e'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_comm_status' mangled-name='gantry_comm_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_status@@GANTRY_0.1'>
      <parameter type-id='37365644'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='gin.c' language='LANG_C11'>
    <enum-decl name='gantry_gin_type' naming-typedef-id='0d877f37' id='bc6d4afb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_GIN_NONE' value='0'/>
      <enumerator name='GANTRY_GIN_PROXY' value='2'/>
      <enumerator name='GANTRY_GIN_GDAKI' value='3'/>
      <enumerator name='GANTRY_GIN_GPI' value='4'/>
      <enumerator name='GANTRY_GIN_EFA_GDA' value='5'/>
    </enum-decl>
    <class-decl name='gantry_gin_info' size-in-bits='2112' is-struct='yes' naming-typedef-id='93106d3b' visibility='default' id='af570a6c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='type' type-id='0d877f37' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reason' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_gin_info' type-id='af570a6c' id='93106d3b'/>
    <typedef-decl name='gantry_gin_type' type-id='bc6d4afb' id='0d877f37'/>
    <pointer-type-def type-id='93106d3b' size-in-bits='64' id='3201992a'/>
    <function-decl name='gantry_gin_type_name' mangled-name='gantry_gin_type_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_gin_type_name@@GANTRY_0.1'>
      <parameter type-id='0d877f37'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_comm_query_gin' mangled-name='gantry_comm_query_gin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_query_gin@@GANTRY_0.1'>
      <parameter type-id='37365644'/>
      <parameter type-id='1e283708'/>
      <parameter type-id='3201992a'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='job.c' language='LANG_C11'>
    <enum-decl name='gantry_launcher' naming-typedef-id='1b894594' id='e86f6a00'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_LAUNCHER_NONE' value='0'/>
      <enumerator name='GANTRY_LAUNCHER_CALLER' value='1'/>
      <enumerator name='GANTRY_LAUNCHER_GANTRY' value='2'/>
      <enumerator name='GANTRY_LAUNCHER_TORCHRUN' value='3'/>
      <enumerator name='GANTRY_LAUNCHER_OPEN_MPI' value='4'/>
      <enumerator name='GANTRY_LAUNCHER_MPICH' value='5'/>
      <enumerator name='GANTRY_LAUNCHER_SLURM' value='6'/>
      <enumerator name='GANTRY_LAUNCHER_PMI' value='7'/>
      <enumerator name='GANTRY_LAUNCHER_PMIX' value='8'/>
    </enum-decl>
    <class-decl name='gantry_job_info' size-in-bits='320' is-struct='yes' naming-typedef-id='997619e4' visibility='default' id='b838fc17'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='launcher' type-id='1b894594' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='world_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='local_rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='local_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='store' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_job_opts' size-in-bits='384' is-struct='yes' naming-typedef-id='3caba3e6' visibility='default' id='8fff14d1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='world_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='local_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='local_rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='store_dir' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='store' type-id='2476b52d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_job_info' type-id='b838fc17' id='997619e4'/>
    <typedef-decl name='gantry_job_opts' type-id='8fff14d1' id='3caba3e6'/>
    <typedef-decl name='gantry_launcher' type-id='e86f6a00' id='1b894594'/>
    <qualified-type-def type-id='3caba3e6' const='yes' id='af0948d6'/>
    <pointer-type-def type-id='af0948d6' size-in-bits='64' id='879de4b4'/>
    <qualified-type-def type-id='30259325' const='yes' id='546ba615'/>
    <pointer-type-def type-id='546ba615' size-in-bits='64' id='2476b52d'/>
    <pointer-type-def type-id='56f49bb4' size-in-bits='64' id='8110f9ba'/>
    <pointer-type-def type-id='997619e4' size-in-bits='64' id='d3a6e81f'/>
    <class-decl name='gantry_meeting' is-struct='yes' visibility='default' is-declaration-only='yes' id='c50fd992'/>
    <function-decl name='gantry_job_open' mangled-name='gantry_job_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_open@@GANTRY_0.1'>
      <parameter type-id='879de4b4'/>
      <parameter type-id='8110f9ba'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_job_close' mangled-name='gantry_job_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_close@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_job_set_default' mangled-name='gantry_job_set_default' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_set_default@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_job_describe' mangled-name='gantry_job_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_describe@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='d3a6e81f'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='launcher.c' language='LANG_C11'>
    <function-decl name='gantry_launcher_name' mangled-name='gantry_launcher_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_launcher_name@@GANTRY_0.1'>
      <parameter type-id='1b894594'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='path_advice.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1280' id='96a7173e'>
      <subrange length='160' type-id='f0981eeb' id='d20f9a26'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1600' id='ed3da487'>
      <subrange length='200' type-id='f0981eeb' id='53119c2f'/>
    </array-type-def>
    <enum-decl name='gantry_allreduce_path' naming-typedef-id='dafc6f09' id='d55b3045'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_ALLREDUCE_NCCL' value='0'/>
      <enumerator name='GANTRY_ALLREDUCE_ONE_SHOT' value='1'/>
      <enumerator name='GANTRY_ALLREDUCE_TWO_SHOT' value='2'/>
    </enum-decl>
    <enum-decl name='gantry_answer' naming-typedef-id='e95f6466' id='2a684f7a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_ANSWER_UNKNOWN' value='0'/>
      <enumerator name='GANTRY_ANSWER_NO' value='1'/>
      <enumerator name='GANTRY_ANSWER_YES' value='2'/>
    </enum-decl>
    <class-decl name='gantry_allreduce_advice' size-in-bits='1664' is-struct='yes' naming-typedef-id='fadced6e' visibility='default' id='aacb64b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='path' type-id='dafc6f09' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reason' type-id='ed3da487' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_allreduce_limits' size-in-bits='192' is-struct='yes' naming-typedef-id='3fa00c0e' visibility='default' id='d9b04165'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='one_shot_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='direct_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_path_verdict' size-in-bits='1472' is-struct='yes' naming-typedef-id='d23788b5' visibility='default' id='5489e73e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='member_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='host_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='p2p' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nvlink' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='nvlink_domain' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='obstacle' type-id='96a7173e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_allreduce_advice' type-id='aacb64b1' id='fadced6e'/>
    <typedef-decl name='gantry_allreduce_limits' type-id='d9b04165' id='3fa00c0e'/>
    <typedef-decl name='gantry_allreduce_path' type-id='d55b3045' id='dafc6f09'/>
    <typedef-decl name='gantry_answer' type-id='2a684f7a' id='e95f6466'/>
    <typedef-decl name='gantry_path_verdict' type-id='5489e73e' id='d23788b5'/>
    <qualified-type-def type-id='3fa00c0e' const='yes' id='449af89e'/>
    <pointer-type-def type-id='449af89e' size-in-bits='64' id='b3f5835c'/>
    <qualified-type-def type-id='d23788b5' const='yes' id='8695fae5'/>
    <pointer-type-def type-id='8695fae5' size-in-bits='64' id='ad19d3dd'/>
    <pointer-type-def type-id='fadced6e' size-in-bits='64' id='71662ab9'/>
    <function-decl name='gantry_allreduce_path_name' mangled-name='gantry_allreduce_path_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_allreduce_path_name@@GANTRY_0.1'>
      <parameter type-id='dafc6f09'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_allreduce_advise' mangled-name='gantry_allreduce_advise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_allreduce_advise@@GANTRY_0.1'>
      <parameter type-id='ad19d3dd'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b3f5835c'/>
      <parameter type-id='71662ab9'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='path_facts.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='3ea16128' size-in-bits='4096' id='5b0f9f0e'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <class-decl name='gantry_path_facts' size-in-bits='4480' is-struct='yes' naming-typedef-id='f2860283' visibility='default' id='08ae709c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='peer_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='host' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='gpu' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cluster' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='clique' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='fabric_ready' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='fabric_memory' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='peers' type-id='5b0f9f0e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_path_peer' size-in-bits='128' is-struct='yes' naming-typedef-id='3ea16128' visibility='default' id='37a1e951'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='gpu' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='p2p' type-id='e95f6466' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='nvlink' type-id='e95f6466' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_path_facts' type-id='08ae709c' id='f2860283'/>
    <typedef-decl name='gantry_path_peer' type-id='37a1e951' id='3ea16128'/>
    <pointer-type-def type-id='f2860283' size-in-bits='64' id='20c911ba'/>
    <function-decl name='gantry_path_facts_read' mangled-name='gantry_path_facts_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_path_facts_read@@GANTRY_0.1'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='20c911ba'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='path_survey.c' language='LANG_C11'>
    <pointer-type-def type-id='d23788b5' size-in-bits='64' id='6cb45c04'/>
    <function-decl name='gantry_path_survey' mangled-name='gantry_path_survey' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_path_survey@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='1e283708'/>
      <parameter type-id='6cb45c04'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='path_verdict.c' language='LANG_C11'>
    <qualified-type-def type-id='f2860283' const='yes' id='578a3a13'/>
    <pointer-type-def type-id='578a3a13' size-in-bits='64' id='0799a7bb'/>
    <function-decl name='gantry_path_judge' mangled-name='gantry_path_judge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_path_judge@@GANTRY_0.1'>
      <parameter type-id='0799a7bb'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6cb45c04'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='team.c' language='LANG_C11'>
    <class-decl name='gantry_team' is-struct='yes' visibility='default' is-declaration-only='yes' id='79fc7ca7'/>
    <function-decl name='gantry_job_connect_team' mangled-name='gantry_job_connect_team' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_job_connect_team@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5b07ec52'/>
      <parameter type-id='e22b0032'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='teardown.c' language='LANG_C11'>
    <function-decl name='gantry_comm_abort' mangled-name='gantry_comm_abort' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_abort@@GANTRY_0.1'>
      <parameter type-id='37365644'/>
      <parameter type-id='1e283708'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_comm_shutdown' mangled-name='gantry_comm_shutdown' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_comm_shutdown@@GANTRY_0.1'>
      <parameter type-id='56f49bb4'/>
      <parameter type-id='1e283708'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='driver.c' language='LANG_C11'>
    <function-decl name='gantry_driver_function' mangled-name='gantry_driver_function' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_driver_function@@GANTRY_0.1'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='7d3cd834'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='find.c' language='LANG_C11'>
    <typedef-decl name='gantry_item' type-id='d72c8bb0' id='1664d9cb'/>
    <typedef-decl name='gantry_snapshot' type-id='94a9c9cf' id='c4f63e80'/>
    <qualified-type-def type-id='1664d9cb' const='yes' id='9d93451b'/>
    <pointer-type-def type-id='9d93451b' size-in-bits='64' id='3fd5ec23'/>
    <pointer-type-def type-id='3fd5ec23' size-in-bits='64' id='86c2922b'/>
    <qualified-type-def type-id='c4f63e80' const='yes' id='ebcf7770'/>
    <pointer-type-def type-id='ebcf7770' size-in-bits='64' id='9198e2ae'/>
    <class-decl name='gantry_item' is-struct='yes' visibility='default' is-declaration-only='yes' id='d72c8bb0'/>
    <function-decl name='gantry_snapshot_find' mangled-name='gantry_snapshot_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_find@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='86c2922b'/>
      <return type-id='c746707e'/>
    </function-decl>
    <class-decl name='gantry_snapshot' is-struct='yes' visibility='default' is-declaration-only='yes' id='94a9c9cf'/>
  </abi-instr>
  <abi-instr address-size='64' path='find_cuda.c' language='LANG_C11'>
    <class-decl name='gantry_item' is-struct='yes' visibility='default' is-declaration-only='yes' id='d72c8bb1'/>
    <function-decl name='gantry_snapshot_find_cuda' mangled-name='gantry_snapshot_find_cuda' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_find_cuda@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='86c2922b'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='host.c' language='LANG_C11'>
    <class-decl name='gantry_host_opts' size-in-bits='64' is-struct='yes' naming-typedef-id='52eb87f9' visibility='default' id='600207b8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_snapshot_opts' size-in-bits='320' is-struct='yes' naming-typedef-id='28dfd5a3' visibility='default' id='6707d5ce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='gpm_wait_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fields' type-id='1198b136' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='field_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='topology' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='slow_fields_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='without_identity' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='longest_wait_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_host' type-id='c2e998c1' id='99d1fe26'/>
    <typedef-decl name='gantry_host_opts' type-id='600207b8' id='52eb87f9'/>
    <typedef-decl name='gantry_snapshot_opts' type-id='6707d5ce' id='28dfd5a3'/>
    <qualified-type-def type-id='5513ed88' const='yes' id='616da398'/>
    <pointer-type-def type-id='616da398' size-in-bits='64' id='1198b136'/>
    <qualified-type-def type-id='52eb87f9' const='yes' id='da051749'/>
    <pointer-type-def type-id='da051749' size-in-bits='64' id='9903d0d9'/>
    <qualified-type-def type-id='28dfd5a3' const='yes' id='bb918073'/>
    <pointer-type-def type-id='bb918073' size-in-bits='64' id='9f0d0c1b'/>
    <pointer-type-def type-id='99d1fe26' size-in-bits='64' id='17aebd29'/>
    <pointer-type-def type-id='17aebd29' size-in-bits='64' id='4b138bb9'/>
    <pointer-type-def type-id='c4f63e80' size-in-bits='64' id='3fbe1107'/>
    <pointer-type-def type-id='3fbe1107' size-in-bits='64' id='853509d7'/>
    <class-decl name='gantry_host' is-struct='yes' visibility='default' is-declaration-only='yes' id='c2e998c1'/>
    <function-decl name='gantry_host_open' mangled-name='gantry_host_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_host_open@@GANTRY_0.1'>
      <parameter type-id='9903d0d9'/>
      <parameter type-id='4b138bb9'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_host_close' mangled-name='gantry_host_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_host_close@@GANTRY_0.1'>
      <parameter type-id='17aebd29'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_snapshot_take' mangled-name='gantry_snapshot_take' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_take@@GANTRY_0.1'>
      <parameter type-id='17aebd29'/>
      <parameter type-id='9f0d0c1b'/>
      <parameter type-id='853509d7'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='item.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e61'/>
    <typedef-decl name='__int64_t' type-id='95e97e61' id='0c9942d2'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <function-decl name='gantry_item_status' mangled-name='gantry_item_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_status@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_item_int' mangled-name='gantry_item_int' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_int@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_item_real' mangled-name='gantry_item_real' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_real@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <parameter type-id='7408d286'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_item_text' mangled-name='gantry_item_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_text@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <parameter type-id='7d3cd834'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_item_count' mangled-name='gantry_item_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_count@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_item_at' mangled-name='gantry_item_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_item_at@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='5513ed88'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='3fd5ec23'/>
    </function-decl>
    <function-decl name='gantry_snapshot_free' mangled-name='gantry_snapshot_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_free@@GANTRY_0.1'>
      <parameter type-id='3fbe1107'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_snapshot_host' mangled-name='gantry_snapshot_host' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_host@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <return type-id='3fd5ec23'/>
    </function-decl>
    <function-decl name='gantry_snapshot_gpu_count' mangled-name='gantry_snapshot_gpu_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_gpu_count@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_snapshot_gpu' mangled-name='gantry_snapshot_gpu' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_gpu@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='3fd5ec23'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='json_read.c' language='LANG_C11'>
    <function-decl name='gantry_snapshot_from_json' mangled-name='gantry_snapshot_from_json' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_from_json@@GANTRY_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='853509d7'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='json_write.c' language='LANG_C11'>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <function-decl name='gantry_snapshot_to_json' mangled-name='gantry_snapshot_to_json' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_to_json@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='recording.c' language='LANG_C11'>
    <class-decl name='gantry_snapshot' is-struct='yes' visibility='default' is-declaration-only='yes' id='94a9c9d0'/>
    <function-decl name='gantry_snapshot_save' mangled-name='gantry_snapshot_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_save@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_snapshot_load' mangled-name='gantry_snapshot_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_snapshot_load@@GANTRY_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='853509d7'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='topology.c' language='LANG_C11'>
    <enum-decl name='gantry_p2p' naming-typedef-id='82e76e7e' id='b4b27832'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_P2P_UNKNOWN' value='-1'/>
      <enumerator name='GANTRY_P2P_OK' value='0'/>
      <enumerator name='GANTRY_P2P_CHIPSET_NOT_SUPPORTED' value='1'/>
      <enumerator name='GANTRY_P2P_GPU_NOT_SUPPORTED' value='2'/>
      <enumerator name='GANTRY_P2P_TOPOLOGY_NOT_SUPPORTED' value='3'/>
      <enumerator name='GANTRY_P2P_DISABLED' value='4'/>
      <enumerator name='GANTRY_P2P_NOT_SUPPORTED' value='5'/>
    </enum-decl>
    <enum-decl name='gantry_pci_path' naming-typedef-id='40a1d9a2' id='6d590c9e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_PCI_UNKNOWN' value='-1'/>
      <enumerator name='GANTRY_PCI_PIX' value='0'/>
      <enumerator name='GANTRY_PCI_PXB' value='1'/>
      <enumerator name='GANTRY_PCI_PHB' value='2'/>
      <enumerator name='GANTRY_PCI_NODE' value='3'/>
      <enumerator name='GANTRY_PCI_SYS' value='4'/>
    </enum-decl>
    <class-decl name='gantry_pair' size-in-bits='256' is-struct='yes' naming-typedef-id='14e62718' visibility='default' id='030d6dd7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='nvlinks' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='through_switch' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='pci_path' type-id='40a1d9a2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='p2p_read' type-id='82e76e7e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='p2p_write' type-id='82e76e7e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='p2p_nvlink' type-id='82e76e7e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='p2p_atomics' type-id='82e76e7e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_p2p' type-id='b4b27832' id='82e76e7e'/>
    <typedef-decl name='gantry_pair' type-id='030d6dd7' id='14e62718'/>
    <typedef-decl name='gantry_pci_path' type-id='6d590c9e' id='40a1d9a2'/>
    <pointer-type-def type-id='14e62718' size-in-bits='64' id='d7e70e6f'/>
    <class-decl name='gantry_item' is-struct='yes' visibility='default' is-declaration-only='yes' id='d72c8bb2'/>
    <function-decl name='gantry_gpu_pair' mangled-name='gantry_gpu_pair' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_gpu_pair@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='d7e70e6f'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_gpu_bind_thread' mangled-name='gantry_gpu_bind_thread' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_gpu_bind_thread@@GANTRY_0.1'>
      <parameter type-id='3fd5ec23'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='attributes.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1024' id='e3204322'>
      <subrange length='128' type-id='f0981eeb' id='1eb1687a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='192' id='6653bb13'>
      <subrange length='24' type-id='f0981eeb' id='fdd3342b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='384' id='36d7f119'>
      <subrange length='48' type-id='f0981eeb' id='8f6d2a81'/>
    </array-type-def>
    <class-decl name='gantry_cuda_device_info' size-in-bits='1792' is-struct='yes' naming-typedef-id='4cc667d3' visibility='default' id='cadc9b5c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='compute_major' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='compute_minor' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='multiprocessors' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='uuid' type-id='36d7f119' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='pci_bus_id' type-id='6653bb13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='memory_pools' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1736'>
        <var-decl name='vmm' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1744'>
        <var-decl name='fd_handles' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1752'>
        <var-decl name='fabric_handles' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1760'>
        <var-decl name='gpudirect_rdma_vmm' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1768'>
        <var-decl name='dma_buf' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1776'>
        <var-decl name='multicast' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1784'>
        <var-decl name='stream_mem_ops_64' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_cuda_device_info' type-id='cadc9b5c' id='4cc667d3'/>
    <pointer-type-def type-id='4cc667d3' size-in-bits='64' id='f886da1a'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <function-decl name='gantry_cuda_device_count' mangled-name='gantry_cuda_device_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cuda_device_count@@GANTRY_0.1'>
      <parameter type-id='7292109c'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cuda_device_current' mangled-name='gantry_cuda_device_current' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cuda_device_current@@GANTRY_0.1'>
      <parameter type-id='7292109c'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cuda_device_describe' mangled-name='gantry_cuda_device_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cuda_device_describe@@GANTRY_0.1'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='f886da1a'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cuda_device_has_memory_pools' mangled-name='gantry_cuda_device_has_memory_pools' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cuda_device_has_memory_pools@@GANTRY_0.1'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cuda_device_reaches' mangled-name='gantry_cuda_device_reaches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cuda_device_reaches@@GANTRY_0.1'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='cleanup.c' language='LANG_C11'>
    <pointer-type-def type-id='20f43441' size-in-bits='64' id='075513f9'/>
    <class-decl name='CUstream_st' is-struct='yes' visibility='default' is-declaration-only='yes' id='20f43441'/>
    <function-decl name='gantry_handles_release' mangled-name='gantry_handles_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_release@@GANTRY_0.1'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_handles_retire_stream' mangled-name='gantry_handles_retire_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_retire_stream@@GANTRY_0.1'>
      <parameter type-id='075513f9'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_handles_trim' mangled-name='gantry_handles_trim' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_trim@@GANTRY_0.1'>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_handles_shutdown' mangled-name='gantry_handles_shutdown' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_shutdown@@GANTRY_0.1'>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='get.c' language='LANG_C11'>
    <class-decl name='gantry_workspace' size-in-bits='128' is-struct='yes' naming-typedef-id='6ec0e3e1' visibility='default' id='9455980c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_scope' type-id='31298315' id='ecf7d8b0'/>
    <typedef-decl name='gantry_workspace' type-id='9455980c' id='6ec0e3e1'/>
    <pointer-type-def type-id='3a9b9e56' size-in-bits='64' id='83b9527c'/>
    <pointer-type-def type-id='83b9527c' size-in-bits='64' id='b2bc9d62'/>
    <pointer-type-def type-id='9a5172be' size-in-bits='64' id='0d4bd934'/>
    <pointer-type-def type-id='0d4bd934' size-in-bits='64' id='0c66ca3a'/>
    <pointer-type-def type-id='56ba4e4a' size-in-bits='64' id='69452a28'/>
    <pointer-type-def type-id='69452a28' size-in-bits='64' id='b9e12126'/>
    <pointer-type-def type-id='ecf7d8b0' size-in-bits='64' id='8e8e02a5'/>
    <pointer-type-def type-id='6ec0e3e1' size-in-bits='64' id='8ca655ba'/>
    <class-decl name='CUstream_st' is-struct='yes' visibility='default' is-declaration-only='yes' id='20f43442'/>
    <class-decl name='cublasContext' is-struct='yes' visibility='default' is-declaration-only='yes' id='3a9b9e56'/>
    <class-decl name='cublasLtContext' is-struct='yes' visibility='default' is-declaration-only='yes' id='9a5172be'/>
    <class-decl name='cudnnContext' is-struct='yes' visibility='default' is-declaration-only='yes' id='56ba4e4a'/>
    <function-decl name='gantry_cublas_get' mangled-name='gantry_cublas_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cublas_get@@GANTRY_0.1'>
      <parameter type-id='8e8e02a5'/>
      <parameter type-id='075513f9'/>
      <parameter type-id='b2bc9d62'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cublaslt_get' mangled-name='gantry_cublaslt_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cublaslt_get@@GANTRY_0.1'>
      <parameter type-id='8e8e02a5'/>
      <parameter type-id='075513f9'/>
      <parameter type-id='0c66ca3a'/>
      <parameter type-id='8ca655ba'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_cudnn_get' mangled-name='gantry_cudnn_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_cudnn_get@@GANTRY_0.1'>
      <parameter type-id='8e8e02a5'/>
      <parameter type-id='075513f9'/>
      <parameter type-id='b9e12126'/>
      <parameter type-id='8ca655ba'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_handles_set_workspace' mangled-name='gantry_handles_set_workspace' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_set_workspace@@GANTRY_0.1'>
      <parameter type-id='8e8e02a5'/>
      <parameter type-id='075513f9'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c746707e'/>
    </function-decl>
    <class-decl name='gantry_scope' is-struct='yes' visibility='default' is-declaration-only='yes' id='31298315'/>
  </abi-instr>
  <abi-instr address-size='64' path='scope.c' language='LANG_C11'>
    <class-decl name='gantry_allocator' size-in-bits='192' is-struct='yes' naming-typedef-id='aa5820c9' visibility='default' id='84fbdcb0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocate' type-id='4abec36c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='release' type-id='1f6ac5aa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_scope_opts' size-in-bits='384' is-struct='yes' naming-typedef-id='1f6761b3' visibility='default' id='6aef671c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='destroy' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='workspace_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='allocator' type-id='aa5820c9' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_allocator' type-id='84fbdcb0' id='aa5820c9'/>
    <typedef-decl name='gantry_scope_opts' type-id='6aef671c' id='1f6761b3'/>
    <qualified-type-def type-id='1f6761b3' const='yes' id='13197123'/>
    <pointer-type-def type-id='13197123' size-in-bits='64' id='1a0cf12b'/>
    <pointer-type-def type-id='8e8e02a5' size-in-bits='64' id='f88e071d'/>
    <pointer-type-def type-id='65c9a2a8' size-in-bits='64' id='1f6ac5aa'/>
    <pointer-type-def type-id='c3502b0a' size-in-bits='64' id='4abec36c'/>
    <class-decl name='CUstream_st' is-struct='yes' visibility='default' is-declaration-only='yes' id='20f43443'/>
    <function-decl name='gantry_scope_attach' mangled-name='gantry_scope_attach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_scope_attach@@GANTRY_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1a0cf12b'/>
      <parameter type-id='f88e071d'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_scope_detach' mangled-name='gantry_scope_detach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_scope_detach@@GANTRY_0.1'>
      <parameter type-id='8e8e02a5'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='65c9a2a8'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c3502b0a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='075513f9'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='statistics.c' language='LANG_C11'>
    <class-decl name='gantry_handle_counts' size-in-bits='320' is-struct='yes' naming-typedef-id='4f671e0f' visibility='default' id='32a0e4fe'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='created' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='held' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pooled' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='destroyed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='abandoned' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_handles_info' size-in-bits='1408' is-struct='yes' naming-typedef-id='73be1960' visibility='default' id='8d9d1867'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='scopes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cublas' type-id='4f671e0f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='cublaslt' type-id='4f671e0f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='cudnn' type-id='4f671e0f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='workspaces' type-id='4f671e0f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='workspace_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_handle_counts' type-id='32a0e4fe' id='4f671e0f'/>
    <typedef-decl name='gantry_handles_info' type-id='8d9d1867' id='73be1960'/>
    <pointer-type-def type-id='73be1960' size-in-bits='64' id='f261fbdf'/>
    <function-decl name='gantry_handles_describe' mangled-name='gantry_handles_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_describe@@GANTRY_0.1'>
      <parameter type-id='f261fbdf'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='supply.c' language='LANG_C11'>
    <class-decl name='gantry_handles_opts' size-in-bits='320' is-struct='yes' naming-typedef-id='30a6750a' visibility='default' id='e3281901'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='workspace_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='allocator' type-id='aa5820c9' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_handles_warm_opts' size-in-bits='160' is-struct='yes' naming-typedef-id='5f567f48' visibility='default' id='eb2551e9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='cublas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cublaslt' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cudnn' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='workspaces' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_handles_opts' type-id='e3281901' id='30a6750a'/>
    <typedef-decl name='gantry_handles_warm_opts' type-id='eb2551e9' id='5f567f48'/>
    <qualified-type-def type-id='30a6750a' const='yes' id='997006da'/>
    <pointer-type-def type-id='997006da' size-in-bits='64' id='7b5aebd0'/>
    <qualified-type-def type-id='5f567f48' const='yes' id='9c1b7518'/>
    <pointer-type-def type-id='9c1b7518' size-in-bits='64' id='f1397db6'/>
    <class-decl name='CUstream_st' is-struct='yes' visibility='default' is-declaration-only='yes' id='20f43444'/>
    <function-decl name='gantry_handles_configure' mangled-name='gantry_handles_configure' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_configure@@GANTRY_0.1'>
      <parameter type-id='7b5aebd0'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_handles_warm' mangled-name='gantry_handles_warm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_handles_warm@@GANTRY_0.1'>
      <parameter type-id='f1397db6'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='health.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <enum-decl name='gantry_health_level' naming-typedef-id='929036f7' id='5115be0b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_HEALTH_UNKNOWN' value='0'/>
      <enumerator name='GANTRY_HEALTH_OK' value='1'/>
      <enumerator name='GANTRY_HEALTH_WARNING' value='2'/>
      <enumerator name='GANTRY_HEALTH_FAILURE' value='3'/>
    </enum-decl>
    <enum-decl name='gantry_health_topic' naming-typedef-id='9c5209da' id='3bc73fd6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_HEALTH_STATE' value='0'/>
      <enumerator name='GANTRY_HEALTH_ECC' value='1'/>
      <enumerator name='GANTRY_HEALTH_REMAP' value='2'/>
      <enumerator name='GANTRY_HEALTH_THROTTLE' value='3'/>
      <enumerator name='GANTRY_HEALTH_PCIE' value='4'/>
      <enumerator name='GANTRY_HEALTH_NVLINK' value='5'/>
      <enumerator name='GANTRY_HEALTH_FABRIC' value='6'/>
      <enumerator name='GANTRY_HEALTH_XID' value='7'/>
    </enum-decl>
    <class-decl name='gantry_health_verdict' size-in-bits='4160' is-struct='yes' naming-typedef-id='807e37a0' visibility='default' id='7dba7133'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='level' type-id='929036f7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='detail' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='advice' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_health_level' type-id='5115be0b' id='929036f7'/>
    <typedef-decl name='gantry_health_topic' type-id='3bc73fd6' id='9c5209da'/>
    <typedef-decl name='gantry_health_verdict' type-id='7dba7133' id='807e37a0'/>
    <pointer-type-def type-id='807e37a0' size-in-bits='64' id='a044e4a3'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <class-decl name='gantry_item' is-struct='yes' visibility='default' is-declaration-only='yes' id='d72c8bb3'/>
    <class-decl name='gantry_snapshot' is-struct='yes' visibility='default' is-declaration-only='yes' id='94a9c9d1'/>
    <function-decl name='gantry_health_topic_name' mangled-name='gantry_health_topic_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_health_topic_name@@GANTRY_0.1'>
      <parameter type-id='9c5209da'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_health_fields' mangled-name='gantry_health_fields' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_health_fields@@GANTRY_0.1'>
      <parameter type-id='90421557'/>
      <return type-id='1198b136'/>
    </function-decl>
    <function-decl name='gantry_health_judge' mangled-name='gantry_health_judge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_health_judge@@GANTRY_0.1'>
      <parameter type-id='9198e2ae'/>
      <parameter type-id='3fd5ec23'/>
      <parameter type-id='9c5209da'/>
      <parameter type-id='a044e4a3'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='building.c' language='LANG_C11'>
    <function-decl name='gantry_engine_is_building' mangled-name='gantry_engine_is_building' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_engine_is_building@@GANTRY_0.1'>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='dims.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='256' id='e87c8d0e'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='512' id='e9d3a943'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <class-decl name='gantry_dims' size-in-bits='576' is-struct='yes' naming-typedef-id='5f819503' visibility='default' id='99f276ec'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='extents' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_dims32' size-in-bits='288' is-struct='yes' naming-typedef-id='499f2d06' visibility='default' id='ead7562d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='extents' type-id='e87c8d0e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_dims' type-id='99f276ec' id='5f819503'/>
    <typedef-decl name='gantry_dims32' type-id='ead7562d' id='499f2d06'/>
    <qualified-type-def type-id='5f819503' const='yes' id='2b16fdd3'/>
    <pointer-type-def type-id='2b16fdd3' size-in-bits='64' id='ce31cefb'/>
    <qualified-type-def type-id='499f2d06' const='yes' id='cf2acad6'/>
    <pointer-type-def type-id='cf2acad6' size-in-bits='64' id='1c5d8ab4'/>
    <pointer-type-def type-id='5f819503' size-in-bits='64' id='47d3e2ca'/>
    <pointer-type-def type-id='499f2d06' size-in-bits='64' id='bd3ad9bd'/>
    <pointer-type-def type-id='3ff5601b' size-in-bits='64' id='4aafb922'/>
    <function-decl name='gantry_dim_narrow' mangled-name='gantry_dim_narrow' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dim_narrow@@GANTRY_0.1'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4aafb922'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dims_narrow' mangled-name='gantry_dims_narrow' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dims_narrow@@GANTRY_0.1'>
      <parameter type-id='ce31cefb'/>
      <parameter type-id='bd3ad9bd'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dims_widen' mangled-name='gantry_dims_widen' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dims_widen@@GANTRY_0.1'>
      <parameter type-id='1c5d8ab4'/>
      <parameter type-id='47d3e2ca'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dims_volume' mangled-name='gantry_dims_volume' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dims_volume@@GANTRY_0.1'>
      <parameter type-id='ce31cefb'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dims_volume_between' mangled-name='gantry_dims_volume_between' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dims_volume_between@@GANTRY_0.1'>
      <parameter type-id='ce31cefb'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='dtype.c' language='LANG_C11'>
    <enum-decl name='gantry_dtype' naming-typedef-id='7a9aab18' id='13c4d694'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_DTYPE_BOOL' value='1'/>
      <enumerator name='GANTRY_DTYPE_INT4' value='2'/>
      <enumerator name='GANTRY_DTYPE_UINT4' value='3'/>
      <enumerator name='GANTRY_DTYPE_INT8' value='4'/>
      <enumerator name='GANTRY_DTYPE_UINT8' value='5'/>
      <enumerator name='GANTRY_DTYPE_INT16' value='6'/>
      <enumerator name='GANTRY_DTYPE_UINT16' value='7'/>
      <enumerator name='GANTRY_DTYPE_INT32' value='8'/>
      <enumerator name='GANTRY_DTYPE_UINT32' value='9'/>
      <enumerator name='GANTRY_DTYPE_INT64' value='10'/>
      <enumerator name='GANTRY_DTYPE_UINT64' value='11'/>
      <enumerator name='GANTRY_DTYPE_FLOAT4_E2M1' value='12'/>
      <enumerator name='GANTRY_DTYPE_FLOAT6_E2M3' value='13'/>
      <enumerator name='GANTRY_DTYPE_FLOAT6_E3M2' value='14'/>
      <enumerator name='GANTRY_DTYPE_FLOAT8_E4M3' value='15'/>
      <enumerator name='GANTRY_DTYPE_FLOAT8_E5M2' value='16'/>
      <enumerator name='GANTRY_DTYPE_FLOAT8_E8M0' value='17'/>
      <enumerator name='GANTRY_DTYPE_FLOAT16' value='18'/>
      <enumerator name='GANTRY_DTYPE_BFLOAT16' value='19'/>
      <enumerator name='GANTRY_DTYPE_FLOAT32' value='20'/>
      <enumerator name='GANTRY_DTYPE_FLOAT64' value='21'/>
    </enum-decl>
    <enum-decl name='gantry_dtype_api' naming-typedef-id='c2598b87' id='fbf744ab'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_DTYPE_API_TENSORRT' value='0'/>
      <enumerator name='GANTRY_DTYPE_API_PLUGIN_FIELD' value='1'/>
      <enumerator name='GANTRY_DTYPE_API_CUDA' value='2'/>
      <enumerator name='GANTRY_DTYPE_API_NCCL' value='3'/>
      <enumerator name='GANTRY_DTYPE_API_CUDNN' value='4'/>
    </enum-decl>
    <typedef-decl name='gantry_dtype' type-id='13c4d694' id='7a9aab18'/>
    <typedef-decl name='gantry_dtype_api' type-id='fbf744ab' id='c2598b87'/>
    <pointer-type-def type-id='7a9aab18' size-in-bits='64' id='cff0c8c9'/>
    <function-decl name='gantry_dtype_name' mangled-name='gantry_dtype_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_name@@GANTRY_0.1'>
      <parameter type-id='7a9aab18'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='gantry_dtype_bits' mangled-name='gantry_dtype_bits' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_bits@@GANTRY_0.1'>
      <parameter type-id='7a9aab18'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='gantry_dtype_parse' mangled-name='gantry_dtype_parse' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_parse@@GANTRY_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='cff0c8c9'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dtype_bytes' mangled-name='gantry_dtype_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_bytes@@GANTRY_0.1'>
      <parameter type-id='7a9aab18'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='78c01427'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dtype_to' mangled-name='gantry_dtype_to' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_to@@GANTRY_0.1'>
      <parameter type-id='7a9aab18'/>
      <parameter type-id='c2598b87'/>
      <parameter type-id='4aafb922'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dtype_from' mangled-name='gantry_dtype_from' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_from@@GANTRY_0.1'>
      <parameter type-id='c2598b87'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='cff0c8c9'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_dtype_convert' mangled-name='gantry_dtype_convert' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_dtype_convert@@GANTRY_0.1'>
      <parameter type-id='c2598b87'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='c2598b87'/>
      <parameter type-id='4aafb922'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='field_get.c' language='LANG_C11'>
    <enum-decl name='gantry_plugin_field_type' naming-typedef-id='ca216299' id='01c2771d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_FLOAT16' value='0'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_FLOAT32' value='1'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_FLOAT64' value='2'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_INT8' value='3'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_INT16' value='4'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_INT32' value='5'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_CHAR' value='6'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_DIMS' value='7'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_UNKNOWN' value='8'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_BF16' value='9'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_INT64' value='10'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_FP8' value='11'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_INT4' value='12'/>
      <enumerator name='GANTRY_PLUGIN_FIELD_FP4' value='13'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <class-decl name='gantry_plugin_field' size-in-bits='192' is-struct='yes' naming-typedef-id='e5f18c74' visibility='default' id='77e31883'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='length' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_plugin_fields' size-in-bits='128' is-struct='yes' naming-typedef-id='023f6f05' visibility='default' id='aa8041d0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fields' type-id='51365d2a' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_plugin_field' type-id='77e31883' id='e5f18c74'/>
    <typedef-decl name='gantry_plugin_field_type' type-id='01c2771d' id='ca216299'/>
    <typedef-decl name='gantry_plugin_fields' type-id='aa8041d0' id='023f6f05'/>
    <qualified-type-def type-id='e5f18c74' const='yes' id='14419044'/>
    <pointer-type-def type-id='14419044' size-in-bits='64' id='51365d2a'/>
    <qualified-type-def type-id='023f6f05' const='yes' id='1a360695'/>
    <pointer-type-def type-id='1a360695' size-in-bits='64' id='020c9ead'/>
    <pointer-type-def type-id='a6c45d85' size-in-bits='64' id='361f7a7d'/>
    <function-decl name='gantry_plugin_fields_get_bool' mangled-name='gantry_plugin_fields_get_bool' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_bool@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_int32' mangled-name='gantry_plugin_fields_get_int32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_int32@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='4aafb922'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_int64' mangled-name='gantry_plugin_fields_get_int64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_int64@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_dtype' mangled-name='gantry_plugin_fields_get_dtype' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_dtype@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7a9aab18'/>
      <parameter type-id='cff0c8c9'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_float' mangled-name='gantry_plugin_fields_get_float' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_float@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a6c45d85'/>
      <parameter type-id='361f7a7d'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_double' mangled-name='gantry_plugin_fields_get_double' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_double@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='7408d286'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_string' mangled-name='gantry_plugin_fields_get_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_string@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='26a90f95'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_dims' mangled-name='gantry_plugin_fields_get_dims' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_dims@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5f819503'/>
      <parameter type-id='47d3e2ca'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_dims32' mangled-name='gantry_plugin_fields_get_dims32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_dims32@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='499f2d06'/>
      <parameter type-id='bd3ad9bd'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_get_array' mangled-name='gantry_plugin_fields_get_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_get_array@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='ca216299'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='78c01427'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='field_schema.c' language='LANG_C11'>
    <class-decl name='gantry_plugin_rule' size-in-bits='192' is-struct='yes' naming-typedef-id='54adfa86' visibility='default' id='8e0f596f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='ca216299' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='min_length' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_length' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_plugin_rule' type-id='8e0f596f' id='54adfa86'/>
    <qualified-type-def type-id='54adfa86' const='yes' id='38db89f6'/>
    <pointer-type-def type-id='38db89f6' size-in-bits='64' id='5d9a0554'/>
    <pointer-type-def type-id='e5f18c74' size-in-bits='64' id='3b460e63'/>
    <function-decl name='gantry_plugin_fields_validate' mangled-name='gantry_plugin_fields_validate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_validate@@GANTRY_0.1'>
      <parameter type-id='020c9ead'/>
      <parameter type-id='5d9a0554'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_plugin_fields_advertise' mangled-name='gantry_plugin_fields_advertise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_plugin_fields_advertise@@GANTRY_0.1'>
      <parameter type-id='5d9a0554'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='3b460e63'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='hash.c' language='LANG_C11'>
    <function-decl name='gantry_hash_value' mangled-name='gantry_hash_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_hash_value@@GANTRY_0.1'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='gantry_hash_bytes' mangled-name='gantry_hash_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_hash_bytes@@GANTRY_0.1'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='gantry_hash_text' mangled-name='gantry_hash_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_hash_text@@GANTRY_0.1'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='gantry_hash_ranks' mangled-name='gantry_hash_ranks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_hash_ranks@@GANTRY_0.1'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9c313c2d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='reader.c' language='LANG_C11'>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='gantry_cursor' size-in-bits='1472' is-struct='yes' naming-typedef-id='e5cb9066' visibility='default' id='522d0985'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='at' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='end' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='status' type-id='c746707e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='problem' type-id='96a7173e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_reader' size-in-bits='1536' is-struct='yes' naming-typedef-id='bb1e725f' visibility='default' id='48b6e7b8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='354f7eb9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cursor' type-id='e5cb9066' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int16_t' type-id='95e97e60' id='03896e23'/>
    <typedef-decl name='__int8_t' type-id='28577a57' id='2171a512'/>
    <typedef-decl name='__uint16_t' type-id='f0981eee' id='253c2d2a'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='gantry_cursor' type-id='522d0985' id='e5cb9066'/>
    <typedef-decl name='gantry_reader' type-id='48b6e7b8' id='bb1e725f'/>
    <typedef-decl name='int16_t' type-id='03896e23' id='23bd8cb5'/>
    <typedef-decl name='int8_t' type-id='2171a512' id='ee31ee44'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eee'/>
    <qualified-type-def type-id='bb1e725f' const='yes' id='d9b6c60f'/>
    <pointer-type-def type-id='d9b6c60f' size-in-bits='64' id='dfb9ec3f'/>
    <qualified-type-def type-id='002ac4a6' const='yes' id='ea86de29'/>
    <pointer-type-def type-id='ea86de29' size-in-bits='64' id='354f7eb9'/>
    <pointer-type-def type-id='bb1e725f' size-in-bits='64' id='d37685ce'/>
    <function-decl name='gantry_reader_init' mangled-name='gantry_reader_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_reader_init@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_reader_left' mangled-name='gantry_reader_left' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_reader_left@@GANTRY_0.1'>
      <parameter type-id='dfb9ec3f'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_reader_finish' mangled-name='gantry_reader_finish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_reader_finish@@GANTRY_0.1'>
      <parameter type-id='dfb9ec3f'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_read_view' mangled-name='gantry_read_view' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_view@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='gantry_read_bytes' mangled-name='gantry_read_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_bytes@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_read_envelope' mangled-name='gantry_read_envelope' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_envelope@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='gantry_read_double' mangled-name='gantry_read_double' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_double@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='gantry_read_float' mangled-name='gantry_read_float' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_float@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='a6c45d85'/>
    </function-decl>
    <function-decl name='gantry_read_int16' mangled-name='gantry_read_int16' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_int16@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='23bd8cb5'/>
    </function-decl>
    <function-decl name='gantry_read_int32' mangled-name='gantry_read_int32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_int32@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='gantry_read_int64' mangled-name='gantry_read_int64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_int64@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='gantry_read_int8' mangled-name='gantry_read_int8' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_int8@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='ee31ee44'/>
    </function-decl>
    <function-decl name='gantry_read_uint16' mangled-name='gantry_read_uint16' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_uint16@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='149c6638'/>
    </function-decl>
    <function-decl name='gantry_read_uint32' mangled-name='gantry_read_uint32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_uint32@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='gantry_read_uint64' mangled-name='gantry_read_uint64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_uint64@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='gantry_read_uint8' mangled-name='gantry_read_uint8' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_uint8@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='b96825af'/>
    </function-decl>
    <function-decl name='gantry_read_bool' mangled-name='gantry_read_bool' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_bool@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='gantry_read_int32_between' mangled-name='gantry_read_int32_between' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_int32_between@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='gantry_read_dtype' mangled-name='gantry_read_dtype' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_dtype@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='7a9aab18'/>
    </function-decl>
    <function-decl name='gantry_read_dims' mangled-name='gantry_read_dims' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_dims@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='5f819503'/>
    </function-decl>
    <function-decl name='gantry_read_dims32' mangled-name='gantry_read_dims32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_dims32@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='499f2d06'/>
    </function-decl>
    <function-decl name='gantry_read_count' mangled-name='gantry_read_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_count@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_read_array' mangled-name='gantry_read_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_array@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_read_string' mangled-name='gantry_read_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_string@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='26a90f95'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_read_cstring' mangled-name='gantry_read_cstring' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_read_cstring@@GANTRY_0.1'>
      <parameter type-id='d37685ce'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='workspace.c' language='LANG_C11'>
    <class-decl name='gantry_workspace_piece' size-in-bits='192' is-struct='yes' naming-typedef-id='49b25744' visibility='default' id='520c8bc1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='element_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='alignment' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_workspace_piece' type-id='520c8bc1' id='49b25744'/>
    <qualified-type-def type-id='49b25744' const='yes' id='c02c5494'/>
    <pointer-type-def type-id='c02c5494' size-in-bits='64' id='43c9671a'/>
    <function-decl name='gantry_workspace_measure' mangled-name='gantry_workspace_measure' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_workspace_measure@@GANTRY_0.1'>
      <parameter type-id='43c9671a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_workspace_carve' mangled-name='gantry_workspace_carve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_workspace_carve@@GANTRY_0.1'>
      <parameter type-id='43c9671a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='writer.c' language='LANG_C11'>
    <class-decl name='gantry_writer' size-in-bits='1536' is-struct='yes' naming-typedef-id='ddbcb1a3' visibility='default' id='e6bc0b98'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='cf536864' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cursor' type-id='e5cb9066' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_writer' type-id='e6bc0b98' id='ddbcb1a3'/>
    <pointer-type-def type-id='ddbcb1a3' size-in-bits='64' id='ed14e05e'/>
    <pointer-type-def type-id='002ac4a6' size-in-bits='64' id='cf536864'/>
    <function-decl name='gantry_writer_init' mangled-name='gantry_writer_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_writer_init@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_writer_finish' mangled-name='gantry_writer_finish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_writer_finish@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='78c01427'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_write_bytes' mangled-name='gantry_write_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_bytes@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_envelope' mangled-name='gantry_write_envelope' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_envelope@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_double' mangled-name='gantry_write_double' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_double@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_float' mangled-name='gantry_write_float' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_float@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='a6c45d85'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_int16' mangled-name='gantry_write_int16' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_int16@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='23bd8cb5'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_int32' mangled-name='gantry_write_int32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_int32@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_int64' mangled-name='gantry_write_int64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_int64@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='9da381c4'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_int8' mangled-name='gantry_write_int8' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_int8@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='ee31ee44'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_uint16' mangled-name='gantry_write_uint16' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_uint16@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='149c6638'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_uint32' mangled-name='gantry_write_uint32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_uint32@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_uint64' mangled-name='gantry_write_uint64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_uint64@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_uint8' mangled-name='gantry_write_uint8' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_uint8@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='b96825af'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_bool' mangled-name='gantry_write_bool' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_bool@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='c894953d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_dtype' mangled-name='gantry_write_dtype' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_dtype@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='7a9aab18'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_dims' mangled-name='gantry_write_dims' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_dims@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='ce31cefb'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_dims32' mangled-name='gantry_write_dims32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_dims32@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='1c5d8ab4'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_array' mangled-name='gantry_write_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_array@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_string' mangled-name='gantry_write_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_string@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_write_cstring' mangled-name='gantry_write_cstring' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_write_cstring@@GANTRY_0.1'>
      <parameter type-id='ed14e05e'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='listener.c' language='LANG_C11'>
    <pointer-type-def type-id='f42ba88f' size-in-bits='64' id='05ba7bbf'/>
    <pointer-type-def type-id='484716c8' size-in-bits='64' id='a1017fbd'/>
    <function-decl name='gantry_listener_open' mangled-name='gantry_listener_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_listener_open@@GANTRY_0.1'>
      <parameter type-id='a1017fbd'/>
      <parameter type-id='05ba7bbf'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_listener_close' mangled-name='gantry_listener_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_listener_close@@GANTRY_0.1'>
      <parameter type-id='f42ba88f'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='post.c' language='LANG_C11'>
    <enum-decl name='gantry_signal_op' naming-typedef-id='28324f12' id='3ca9648e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_SIGNAL_INCREMENT' value='1'/>
      <enumerator name='GANTRY_SIGNAL_ADD' value='2'/>
    </enum-decl>
    <class-decl name='gantry_place' size-in-bits='128' is-struct='yes' naming-typedef-id='1820b6cf' visibility='default' id='cb7d4686'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='window' type-id='db39d45f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='gantry_signal' size-in-bits='256' is-struct='yes' naming-typedef-id='5fd37b30' visibility='default' id='b6cc607f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='word' type-id='1820b6cf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='op' type-id='28324f12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_place' type-id='cb7d4686' id='1820b6cf'/>
    <typedef-decl name='gantry_request' type-id='da3e8ac8' id='8ef8152d'/>
    <typedef-decl name='gantry_signal' type-id='b6cc607f' id='5fd37b30'/>
    <typedef-decl name='gantry_signal_op' type-id='3ca9648e' id='28324f12'/>
    <typedef-decl name='gantry_window' type-id='af0e9e27' id='efce3fc8'/>
    <qualified-type-def type-id='5fd37b30' const='yes' id='28cf0940'/>
    <pointer-type-def type-id='28cf0940' size-in-bits='64' id='a7ebd1de'/>
    <pointer-type-def type-id='8ef8152d' size-in-bits='64' id='a6d7450e'/>
    <pointer-type-def type-id='a6d7450e' size-in-bits='64' id='c8e1d7ac'/>
    <pointer-type-def type-id='efce3fc8' size-in-bits='64' id='db39d45f'/>
    <function-decl name='gantry_place_of' mangled-name='gantry_place_of' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_place_of@@GANTRY_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='1820b6cf'/>
    </function-decl>
    <function-decl name='gantry_rma_put' mangled-name='gantry_rma_put' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_rma_put@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='c8e1d7ac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_rma_get' mangled-name='gantry_rma_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_rma_get@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='c8e1d7ac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_rma_put_signal' mangled-name='gantry_rma_put_signal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_rma_put_signal@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='a7ebd1de'/>
      <parameter type-id='c8e1d7ac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_rma_signal' mangled-name='gantry_rma_signal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_rma_signal@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='a7ebd1de'/>
      <parameter type-id='c8e1d7ac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_rma_flush' mangled-name='gantry_rma_flush' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_rma_flush@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='c8e1d7ac'/>
      <return type-id='c746707e'/>
    </function-decl>
    <class-decl name='gantry_request' is-struct='yes' visibility='default' is-declaration-only='yes' id='da3e8ac8'/>
    <class-decl name='gantry_window' is-struct='yes' visibility='default' is-declaration-only='yes' id='af0e9e27'/>
  </abi-instr>
  <abi-instr address-size='64' path='register.c' language='LANG_C11'>
    <enum-decl name='gantry_memory_kind' naming-typedef-id='90a9536a' id='ebf23e56'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='GANTRY_MEMORY_AUTO' value='0'/>
      <enumerator name='GANTRY_MEMORY_HOST' value='1'/>
      <enumerator name='GANTRY_MEMORY_CUDA' value='2'/>
      <enumerator name='GANTRY_MEMORY_HIP' value='3'/>
    </enum-decl>
    <class-decl name='gantry_window_opts' size-in-bits='256' is-struct='yes' naming-typedef-id='6ada16fb' visibility='default' id='33f57b36'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='memory' type-id='90a9536a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dmabuf_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dmabuf_fd' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='gantry_memory_kind' type-id='ebf23e56' id='90a9536a'/>
    <typedef-decl name='gantry_window_opts' type-id='33f57b36' id='6ada16fb'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <qualified-type-def type-id='6ada16fb' const='yes' id='0e82d50b'/>
    <pointer-type-def type-id='0e82d50b' size-in-bits='64' id='f8f582f3'/>
    <pointer-type-def type-id='db39d45f' size-in-bits='64' id='9109742f'/>
    <function-decl name='gantry_window_register' mangled-name='gantry_window_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_register@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f8f582f3'/>
      <parameter type-id='9109742f'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_window_allocate' mangled-name='gantry_window_allocate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_allocate@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f8f582f3'/>
      <parameter type-id='9109742f'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='team.c' language='LANG_C11'>
    <class-decl name='gantry_peer_info' size-in-bits='320' is-struct='yes' naming-typedef-id='f7c67695' visibility='default' id='b8794404'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='status' type-id='c746707e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='host' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='link' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='transport' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reason' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='gantry_peer_info' type-id='b8794404' id='f7c67695'/>
    <qualified-type-def type-id='7ac52ad5' const='yes' id='c55034e5'/>
    <pointer-type-def type-id='c55034e5' size-in-bits='64' id='6c4321dd'/>
    <pointer-type-def type-id='f7c67695' size-in-bits='64' id='83f1aeb2'/>
    <function-decl name='gantry_team_rank' mangled-name='gantry_team_rank' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_rank@@GANTRY_0.1'>
      <parameter type-id='6c4321dd'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='gantry_team_size' mangled-name='gantry_team_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_size@@GANTRY_0.1'>
      <parameter type-id='6c4321dd'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='gantry_team_status' mangled-name='gantry_team_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_status@@GANTRY_0.1'>
      <parameter type-id='6c4321dd'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_team_progress' mangled-name='gantry_team_progress' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_progress@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_team_describe_peer' mangled-name='gantry_team_describe_peer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_describe_peer@@GANTRY_0.1'>
      <parameter type-id='6c4321dd'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='83f1aeb2'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_team_allgather' mangled-name='gantry_team_allgather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_allgather@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='1e283708'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_team_barrier' mangled-name='gantry_team_barrier' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_barrier@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <parameter type-id='1e283708'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_team_close' mangled-name='gantry_team_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_team_close@@GANTRY_0.1'>
      <parameter type-id='d48e666c'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='wait.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <function-decl name='gantry_request_test' mangled-name='gantry_request_test' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_request_test@@GANTRY_0.1'>
      <parameter type-id='a6d7450e'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_request_wait' mangled-name='gantry_request_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_request_wait@@GANTRY_0.1'>
      <parameter type-id='a6d7450e'/>
      <parameter type-id='1e283708'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_context_wait' mangled-name='gantry_context_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_context_wait@@GANTRY_0.1'>
      <parameter type-id='c83bf9b4'/>
      <parameter type-id='1e283708'/>
      <return type-id='c746707e'/>
    </function-decl>
    <function-decl name='gantry_signal_wait' mangled-name='gantry_signal_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_signal_wait@@GANTRY_0.1'>
      <parameter type-id='1820b6cf'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='1e283708'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='c746707e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='window.c' language='LANG_C11'>
    <qualified-type-def type-id='efce3fc8' const='yes' id='6680ffb8'/>
    <pointer-type-def type-id='6680ffb8' size-in-bits='64' id='ef1252d6'/>
    <function-decl name='gantry_window_close' mangled-name='gantry_window_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_close@@GANTRY_0.1'>
      <parameter type-id='db39d45f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='gantry_window_base' mangled-name='gantry_window_base' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_base@@GANTRY_0.1'>
      <parameter type-id='ef1252d6'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='gantry_window_size' mangled-name='gantry_window_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_size@@GANTRY_0.1'>
      <parameter type-id='ef1252d6'/>
      <parameter type-id='8f92235e'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='gantry_window_is_mapped' mangled-name='gantry_window_is_mapped' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='gantry_window_is_mapped@@GANTRY_0.1'>
      <parameter type-id='ef1252d6'/>
      <parameter type-id='8f92235e'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
