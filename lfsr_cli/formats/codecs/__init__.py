"""One module for each image format, with `SIGNATURE`, `read_header(file)`, `decode(file)` and perhaps `encode`.

Decoders give (H, W, C), or (pictures, H, W, C) of a stack, as stored: not yet turned, and with straight alpha last.
"""
