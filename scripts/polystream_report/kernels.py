"""What pictures need to know about kernels and element types."""

# Distinct arrays that each kernel touches, in the order that kernels are shown.
ARRAYS = {
    "read": 1,
    "write": 1,
    "copy": 2,
    "mul": 2,
    "add": 3,
    "triad": 3,
    "quadad": 4,
    "pentad": 5,
    "hexad": 6,
    "dot": 2,
    "update": 1,
    "daxpy": 2,
    "nstream": 3,
    "memcpy": 2,
    "latency": 1,
}

DENSE_STRIDE = {"double": "8", "float": "4"}
