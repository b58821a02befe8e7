"""A GPU that has no memory to spare."""
import contextlib
import ctypes

MEGABYTE = 1 << 20


@contextlib.contextmanager
def gpu_memory_taken():
    """Holds all of GPU 0's free memory, as a game or another task might."""
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    try:
        assert cuda.cuCtxSetCurrent(context) == 0
        size, address = 1 << 40, ctypes.c_uint64()
        while size >= MEGABYTE:
            if cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) != 0:
                size //= 2
        yield
    finally:
        cuda.cuDevicePrimaryCtxRelease_v2(0)  # frees what the context holds
