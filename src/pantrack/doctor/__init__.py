"""The checks behind `pantrack doctor`. None opens a head's port, or any address but the camera's own.

They must load where numpy or OpenCV is broken, so only `speed` imports those at the top.
"""
