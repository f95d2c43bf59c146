"""When a file last changed in any way, on Windows, where `st_ctime` is the time of its creation.

A program can keep a file's size and date while it rewrites it, but this time moves. It is 0 where it is not known."""

import sys
from collections.abc import Iterator

if sys.platform == "win32":
    import contextlib
    import ctypes
    import struct

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = ctypes.c_void_p
    _LIST_DIRECTORY, _READ_ATTRIBUTES = 0x1, 0x80
    _BASIC_INFO, _DIRECTORY_INFO = 0, 10
    _BASIC = struct.Struct("<24xq8x")
    """FILE_BASIC_INFO: the change time."""
    _ENTRY = struct.Struct("<I28xq20xI40x")
    """FILE_ID_BOTH_DIR_INFO up to its name: the offset of the next entry, the change time and the name's length."""
    _TICKS_UNTIL_1970 = 116_444_736_000_000_000

    def change_time(path: str) -> int:
        """Return the time in nanoseconds."""
        info = ctypes.create_string_buffer(_BASIC.size)
        with _opened(path, _READ_ATTRIBUTES) as handle:
            _kernel.GetFileInformationByHandleEx(handle, _BASIC_INFO, info, len(info))
        return _nanoseconds(*_BASIC.unpack(info))

    def change_times(folder: str) -> Iterator[tuple[str, int]]:
        """Yield the name and the time of all that a folder holds, which is far quicker than opening each file."""
        page = ctypes.create_string_buffer(65_536)
        with _opened(folder, _LIST_DIRECTORY) as handle:
            while _kernel.GetFileInformationByHandleEx(handle, _DIRECTORY_INFO, page, len(page)):
                data, offset, step = page.raw, 0, 1
                while step:
                    step, ticks, length = _ENTRY.unpack_from(data, offset)
                    name = data[offset + _ENTRY.size : offset + _ENTRY.size + length]
                    yield name.decode("utf-16-le", "surrogatepass"), _nanoseconds(ticks)
                    offset += step

    @contextlib.contextmanager
    def _opened(path: str, access: int) -> Iterator[ctypes.c_void_p]:
        """Open a file or folder without hindering other programs. If that fails, so does each use of the handle."""
        share_all, open_existing, folders_and_links = 7, 3, 0x02200000
        handle = _kernel.CreateFileW(path, access, share_all, None, open_existing, folders_and_links, None)
        try:
            yield ctypes.c_void_p(handle)
        finally:
            _kernel.CloseHandle(ctypes.c_void_p(handle))

    def _nanoseconds(ticks: int) -> int:
        return max(ticks - _TICKS_UNTIL_1970, 0) * 100

else:

    def change_time(path: str) -> int:
        """Return 0, since `st_ctime` is that time here."""
        return 0

    def change_times(folder: str) -> Iterator[tuple[str, int]]:
        """Yield nothing, since `st_ctime` is that time here."""
        yield from ()
