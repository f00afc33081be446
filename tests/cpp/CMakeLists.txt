gantry_add_test(cpp SOURCES header.cpp)
add_dependencies(test_cpp fake_cuda fake_cublas fake_cublaslt fake_cudnn)
