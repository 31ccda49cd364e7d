import ctypes
import sys

import torch

values = torch.zeros(15, dtype=torch.half, device="cuda")
add_one = getattr(ctypes.CDLL(sys.argv[1]), sys.argv[2])
add_one(ctypes.c_void_p(values.data_ptr()), values.numel())
torch.cuda.synchronize()
print("sum", values.sum().item())
