"""Tell the names of genes, probes and taxa from other names."""

import re
from collections.abc import Sequence

_COLUMN = re.compile(
    r"(?i)(ens)?(genes?|probe(set)?|transcript|ensembl|entrez|hgnc|mirna|#?otu|asv)"
    r"([ _.-]?(gene)?[ _.-]?(ids?|names?|symbols?))?|id_ref|基因.{0,4}|探针.{0,4}"
)
_ID = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|[NX][MR]_\d{4}|ILMN_\d|cg\d{8}|AT[1-5]G\d{5}|FBgn\d|WBGene\d|"
    r"Y[A-P][LR]\d{3}[WC]|LOC_Os\d|Os\d\dg\d|Zm\d{5}|hsa-(mi[rR]|let)-|.*_at$|"
    r"(?i:gene|otu|asv)[ _.-]?\d"
)
_SYMBOL = re.compile(
    r"(?i)(actb|gapdh|tp53|a1bg|a2m|aaas|aacs|xkr4|ddx11l1|wash7p|egfr|brca[12]|myc|b2m|malat1|"
    r"tspan6|dpm1|(rp[ls]|slc|znf|zfp|tmem|linc|abc[a-g]|cyp|col|hox[a-d])\d[\da-z]*|mt-\w+)$"
)


def is_gene_column(name: str) -> bool:
    return bool(_COLUMN.fullmatch(name.strip()))


def are_genes(names: Sequence[str]) -> bool:
    """Mostly ids of a known database, or with symbols of several well-known families."""
    some = names[:: max(1, len(names) // 200)]
    if 2 * sum(bool(_ID.match(name)) for name in some) > len(some):
        return True
    families = {name[:3].lower() for name in names[:20_000] if _SYMBOL.match(name)}
    return len(families - {"col"}) >= 3
