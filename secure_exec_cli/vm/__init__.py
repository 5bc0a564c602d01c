"""WebAssembly instances, and the bytes that go in and out of them. It knows nothing of what an op does."""

from secure_exec_cli.vm.image import Image, load_image
from secure_exec_cli.vm.instance import Host, Instance
from secure_exec_cli.vm.pool import copy_instance, discard_instance, keep_pagemap_open, take_instance

__all__ = [
    "Host",
    "Image",
    "Instance",
    "copy_instance",
    "discard_instance",
    "keep_pagemap_open",
    "load_image",
    "take_instance",
]
