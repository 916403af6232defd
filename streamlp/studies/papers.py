"""The two papers, for a reader who has seen neither: what they ask, and what their names mean."""

from typing import NamedTuple


class Paper(NamedTuple):
    citation: str
    question: str
    ideas: tuple[str, ...]  # behind its measures


PAPERS = {
    "A": Paper(
        "Aghabozorgi and Khayyambashi (2018), “A new study of using temporality and weights to "
        "improve similarity measures for link prediction of social networks”, Journal of "
        "Intelligent and Fuzzy Systems 34, doi:10.3233/JIFS-17770.",
        "Do time and weights make similarity measures better at predicting links?",
        (
            "Common neighbours counts the contacts that two nodes share, and the Jaccard "
            "coefficient divides that by all their contacts. A node's degree is its number of "
            "contacts.",
            "Adamic-Adar and resource allocation count a shared contact for less, the more "
            "contacts it has. The Neumann kernel also follows longer chains.",
            "Recency is how lately the sender sent, and the destination received, any message.",
            "A weighted measure counts a shared contact by the messages exchanged with it, to the "
            "power of alpha. Below 0, weak ties count for more.",
        ),
    ),
    "B": Paper(
        "Dong, Li, Yin, Le and Rui (2013), “The Algorithm of Link Prediction on Social Network”, "
        "Mathematical Problems in Engineering, doi:10.1155/2013/125123.",
        "Do node guidance and moving averages help two classic measures to predict links?",
        (
            "Common neighbours counts the contacts that two nodes share. The Katz index counts "
            "the chains of contacts between them, the short ones most.",
            "Node guidance counts a go-between for more, the more of its contacts also lie "
            "between the two.",
            "Moving averages replace a node's number of contacts with its mean over recent steps.",
            "Adamic-Adar counts a shared contact for less, the more contacts it has. Preferential "
            "attachment multiplies the two nodes' numbers of contacts.",
            "Uniform pairs are any two nodes. Pairs two steps apart share a contact.",
        ),
    ),
}

_FAMILIES = {"cn": "common neighbours", "aa": "Adamic-Adar", "ra": "resource allocation"}
_VARIANTS = {"": "{}", "t": "{} with recency", "w": "weighted {}", "wt": "weighted {} with recency"}

TERMS = {
    prefix + family: variant.format(name)
    for family, name in _FAMILIES.items()
    for prefix, variant in _VARIANTS.items()
} | {
    "jc": "Jaccard coefficient",
    "pa": "preferential attachment",
    "neumann": "Neumann kernel",
    "cngf": "common neighbours with node guidance",
    "cngf_t": "common neighbours with node guidance and moving averages",
    "katz": "Katz index",
    "katz_gf": "Katz index with node guidance",
    "katz_gf_t": "Katz index with node guidance and moving averages",
    "recencies": "how lately each end was active",
    "all_but_recency": "the paper's measures that ignore time",
    "all": "all the paper's measures",
    "default": "streamlp's own features",
    "everything": "streamlp's features with the measures",
}
