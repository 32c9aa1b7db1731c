"""A stand-in for Apple's GPU, the strictest that pipelines choose. Its tensors report `mps` and compute on the CPU."""

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps", 0)
PROPERTIES = {"device": DEVICE, "is_cpu": False, "is_mps": True}
READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__"}
MAY_MIX = {
    "__getitem__",
    "__setitem__",
    "copy_",
    "expand_as",
    "view_as",
    "reshape_as",
    "_has_compatible_shallow_copy_type",
}


class DeviceTensor(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl


class DeviceParameter(nn.Parameter, DeviceTensor):
    pass


class OtherDevice(TorchFunctionMode):
    """Within this context, what a GPU would refuse raises. `waits` counts the copies back to the host."""

    waits = 0

    def __torch_function__(self, function, _, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        is_there = any(isinstance(tensor, DeviceTensor) for tensor in tensors)
        if name == "__get__" and is_there and function.__self__.__name__ in PROPERTIES:
            return PROPERTIES[function.__self__.__name__]
        if name == "__set__" and function.__self__.__name__ == "data" and isinstance(args[0], nn.Parameter):
            args[0].__class__ = DeviceParameter if isinstance(args[1], DeviceTensor) else nn.Parameter
            return function(*args)
        if name in ("to", "cpu"):
            return self._move(args[0], *(args[1:] if name == "to" else ["cpu"]), **kwargs)
        if is_there:
            _check(name, args, tensors)
            self.waits += name in READS
        if kwargs.get("device") is not None and name != "_parse_to":
            is_there = torch.device(kwargs["device"]).type == DEVICE.type
            kwargs["device"] = "cpu" if is_there else kwargs["device"]
        result = function(*args, **kwargs)
        for leaf in tree_leaves(result) if is_there else ():
            if isinstance(leaf, Tensor) and not any(leaf is tensor for tensor in tensors):
                _place(leaf)
        return result

    def _move(self, tensor, *args, copy=False, **kwargs):
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
        was_there = isinstance(tensor, DeviceTensor)
        is_there = device.type == DEVICE.type if device else was_there
        is_there |= bool(args) and isinstance(args[0], DeviceTensor)
        if non_blocking and is_there != was_there:
            raise RuntimeError("a copy that does not block may read unpinned memory after it is reused")
        self.waits += was_there and not is_there
        moved = tensor.to(dtype or tensor.dtype, copy=copy or is_there != was_there)
        return _place(moved) if is_there else moved


def _check(name, args, tensors):
    if name in ("numpy", "__array__"):
        raise TypeError("can't convert an mps tensor to numpy")
    may_mix = name in MAY_MIX and (isinstance(args[0], DeviceTensor) or not name.endswith("item__"))
    if not may_mix and any(tensor.ndim and not isinstance(tensor, DeviceTensor) for tensor in tensors):
        raise RuntimeError(f"{name}: expected all tensors to be on the same device")


def _place(tensor):
    if tensor.dtype == torch.float64:
        raise TypeError("mps has no float64")
    if not isinstance(tensor, DeviceTensor):
        tensor.__class__ = DeviceTensor
    return tensor
