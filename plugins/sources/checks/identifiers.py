"""A first column of numbers that names the rows, though its header is not plainly `id`."""

import re
from dataclasses import replace

import numpy as np

from pcalab.api import Message, UserError, as_text, listing, match_names

from ..decisions import MAKES_FEATURE, NO_GUESSING, format_option, with_undo
from ..formats.cells import are_whole
from ..formats.table import Table
from ..options import FileOptions

_NAME = re.compile(
    r"(?i)(id|sample|subject|participant|respondent|patient|student|specimen|case|station|site|plot|"
    r"name|code|no)([ _.-]?(id|no|nr|num|number|code|name))?\.?|.*[ _.-]id|"
    r".*(编号|学号|工号|考号|代码|编码|序号|样本号?|样品号?|名称)"
)
_CODE = re.compile(r"[A-Za-z]*[_-]?\d+[_-]?[A-Za-z\d]*")  # 05b, S12 or 7-2, and not <5 or n.d.


def mark_identifier(table: Table, options: FileOptions) -> Table:
    survey, name = table.survey, table.names[0]
    if options.id or options.columns or table.index or not survey.numeric[0]:
        return table
    named = [
        *options.role_columns().values(),
        *options.drop,
        *options.supplementary,
        *options.categorical,
    ]
    numbers = survey.values[survey.numbers[:, 0], 0]
    if 0 in match_names(named, table.names) or survey.numeric.sum() < 3:
        return table
    is_called_id = bool(_NAME.fullmatch(name))
    cells = [cell.strip() for cell in as_text(survey.text(0))]
    words = [cells[i] for i in np.flatnonzero(survey.words[:, 0])]
    all_differ = len(set(cells)) == len(cells)
    if not are_whole(numbers):
        return table

    if words:
        are_codes = all(map(_CODE.fullmatch, words))
        is_in_order = len(numbers) > 5 and np.all(np.diff(numbers) > 0)
        is_sure = is_called_id or (all_differ and are_codes and is_in_order)
        is_doubtful = all_differ and are_codes and len(words) > 1
    else:
        is_run = len(numbers) >= 10 and np.ptp(numbers) == len(numbers) - 1
        are_years = numbers.min() >= 1800 and numbers.max() <= 2100
        is_serial = is_run and numbers.min() > 100 and not are_years
        is_sure = all_differ and (is_serial or (is_called_id and len(numbers) > 4))
        others = np.fmax.reduce(np.abs(survey.values[:, 1:200]), axis=None)
        is_long = np.median(numbers) > max(1e5, 1000 * others)
        is_doubtful = not table.named and is_long and len(set(cells)) > max(9, 0.8 * len(cells))
    if is_sure:
        action = Message("sources.id_column", "The column {name} names the rows", name=name)
        decision = with_undo(action, MAKES_FEATURE)
        return replace(table, index=[0], decisions=[*table.decisions, decision])
    if is_doubtful:
        otherwise = format_option("gaps", words[:5]) if words else NO_GUESSING
        raise UserError(
            f"The column {name} ({listing(words or cells, 3)}) may name the rows. If it does, add "
            f"{format_option('id', name)}. If it is a measurement, add {otherwise}."
        )
    return table
