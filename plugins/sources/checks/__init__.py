"""What in a file is no measurement. Each check has its evidence, its decision and its sentence.

Where a check is sure, it acts and records one line with the key that undoes it. Where it is unsure
and the answer depends on it, it stops and gives the words for either reading. A hunch is nothing.
"""
