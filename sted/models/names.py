"""The models' names, importable without loading anything heavy."""

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
LEXICAL = "lexical"

# A default is pinned, so that a new upload can't move anybody's scores.
PINNED_REVISIONS = {
    DEFAULT_EMBEDDER: "751bff37182d3f1213fa05d7196b954e230abad9",
    DEFAULT_JUDGE: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    MULTILINGUAL_JUDGE: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}


def judges_named(name: str) -> str:
    """Every model that may give a verdict when `name` is the judge, for a signature."""
    return f"{name}+{MULTILINGUAL_JUDGE}" if name == DEFAULT_JUDGE else name
