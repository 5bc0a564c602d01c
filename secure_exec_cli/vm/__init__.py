"""WebAssembly instances, and the bytes that go in and out of them. It knows nothing of what an op does."""

from secure_exec_cli.vm.engine import interrupt_all
from secure_exec_cli.vm.image import Image, load_image
from secure_exec_cli.vm.instance import Host, Instance, StackExhausted, Trap
from secure_exec_cli.vm.pool import copy_instance, discard_instance, take_instance
from secure_exec_cli.vm.threads import interrupt_until, start_on_guest_thread

__all__ = [
    "Host",
    "Image",
    "Instance",
    "StackExhausted",
    "Trap",
    "copy_instance",
    "discard_instance",
    "interrupt_all",
    "interrupt_until",
    "load_image",
    "start_on_guest_thread",
    "take_instance",
]
