"""Builds kernels from source on the controller, as packages that rt_kernel installs."""
