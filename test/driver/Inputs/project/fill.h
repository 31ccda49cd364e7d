#ifdef __cplusplus
extern "C"
#endif
    int
    fill_on_device(int threads);
