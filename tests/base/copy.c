/* A library that says which copy it is. */
int copyMajor(void)
{
    return MAJOR;
}

const char *cublasGetStatusName(int status)
{
    return status == 13 ? "CUBLAS_STATUS_EXECUTION_FAILED" : "<unknown>";
}
