# SPDX-License-Identifier: GPL-2.0
"""Passes C a pointer that points nowhere, while another thread waits."""
import ctypes
import threading

threading.Thread(target=threading.Event().wait, daemon=True).start()
ctypes.CDLL(None).strlen(ctypes.c_void_p(0x1234))
