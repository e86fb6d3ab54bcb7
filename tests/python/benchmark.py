"""What Python adds to a call: benchmark.py build/tests/python_baseline"""

import subprocess
import sys
import time
import timeit

import numpy as np
import vtakit

ROUNDS = 15


def best(call, number=1):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=ROUNDS)) / number


def against_cpp(baseline, name, call):
    """The two sides take turns, so that a change in the machine's load hits both."""
    cpp, python = [], []
    for _ in range(ROUNDS):
        print(name, file=baseline.stdin, flush=True)
        seconds, cycles = baseline.stdout.readline().split()
        cpp.append(float(seconds))
        python.append(timeit.timeit(call, timer=time.process_time, number=1))
        assert vtakit.default_device().last_run.cycles == int(cycles), "the programs differ"
    ratio = min(python) / min(cpp)
    print(f"{name}: Python {min(python) * 1e3:.1f} ms, C++ {min(cpp) * 1e3:.1f} ms, {ratio:.2f}x")


def large_calls(program):
    matrix = np.ones((1024, 1024), np.int8)
    images, kernels = np.ones((4, 64, 56, 56), np.int8), np.ones((64, 64, 3, 3), np.int8)
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cpp:
        against_cpp(cpp, "matmul", lambda: vtakit.matmul(matrix, matrix))
        against_cpp(cpp, "conv", lambda: vtakit.conv(images, kernels, pad=1))


def small_calls():
    values = np.ones((16, 16), np.int8)
    chain = vtakit.Chain(vtakit.Device())
    a, b = chain.input_like(values), chain.input_like(values)
    c = vtakit.matmul(a, b)

    def prepared():
        a.write(values)
        b.write(values)
        chain.run()
        return c.read()

    ours = best(prepared, 1000)
    for dtype in (np.int32, np.float32):
        theirs = best(lambda x=values.astype(dtype): x @ x, 1000)  # noqa: B008
        print(
            f"prepared 16x16: {ours * 1e6:.1f} us,"
            f" {ours / theirs:.1f}x NumPy's {dtype.__name__} at {theirs * 1e6:.2f} us"
        )
    print(f"unprepared 16x16: {best(lambda: vtakit.matmul(values, values), 100) * 1e6:.0f} us")


if __name__ == "__main__":
    large_calls(sys.argv[1])
    small_calls()
