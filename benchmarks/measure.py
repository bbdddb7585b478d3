"""Time and peak memory, for the benchmarks beside this file."""

import os
import subprocess
import threading
import time

import psutil


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def extra_memory(work):
    """The result of `work`, and the most resident bytes that it added."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
    finally:
        done.set()
        watcher.join()
    return result, max(samples) - samples[0]


def whole_process(command, folder, **environment):
    """A command's seconds, peak resident bytes (mapped pages included, on Linux) and output."""
    start = time.perf_counter()
    with (folder / "stdout").open("w+") as out, (folder / "stderr").open("w+") as err:
        words = [str(word) for word in command]
        child = subprocess.Popen(
            words, cwd=folder, env=os.environ | environment, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise RuntimeError((folder / "stderr").read_text())
    return seconds, 1024 * usage.ru_maxrss, (folder / "stdout").read_text()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def until_line(command, folder, start):
    """The seconds until a command prints a line that starts so. It is then left to finish."""
    began = time.perf_counter()
    words = [str(word) for word in command]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        seconds = [time.perf_counter() - began for x in child.stdout if x.startswith(start)]
    if child.returncode or not seconds:
        raise RuntimeError(f"{words} failed, or printed no {start!r}.")
    return seconds[0]
