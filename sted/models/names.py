"""The models' names, importable without loading anything heavy."""

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
LEXICAL = "lexical"

# Each tuned judge is an adapter in `adapters/`, for a hub model. The default uses all three.
DEFAULT_JUDGE = "default"
TUNED_JUDGES = {
    "small": "cross-encoder/nli-deberta-v3-xsmall",
    "large": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "multilingual": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}
TRAINING = 2  # stands in every signature; raise it when an adapter or a bound of doubt changes

# A default is pinned, so that a new upload can't move anybody's scores.
PINNED_REVISIONS = {
    DEFAULT_EMBEDDER: "751bff37182d3f1213fa05d7196b954e230abad9",
    TUNED_JUDGES["small"]: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    TUNED_JUDGES["large"]: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    TUNED_JUDGES["multilingual"]: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}


def is_tuned_judge(name: str) -> bool:
    return name == DEFAULT_JUDGE or name in TUNED_JUDGES


def judges_named(name: str) -> str:
    """The judge's name for a signature."""
    return f"{name}@{TRAINING}" if is_tuned_judge(name) else name
