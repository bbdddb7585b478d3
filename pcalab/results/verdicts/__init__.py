"""The kinds of answer that a sweep gives. `results/answer.py` chooses among them."""
