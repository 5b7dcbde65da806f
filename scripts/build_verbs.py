"""List the words that a corpus mostly uses as verbs: python scripts/build_verbs.py CORPUS [-o FILE]

A use is a verb's if the word is inflected as only verbs are, or if it follows `we`, a modal or the like, or stands
before an article as a verb before its object does. A word that hardly ever follows an article needs fewer such uses.
"""

import argparse
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from compsieve.indexer.literature.exports.files import read_documents
from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.word_classes import VERBS

BEFORE_A_VERB = {"we", "they", "it", "can", "cannot", "could", "may", "might", "must", "should", "will", "would"}
BEFORE_AN_OBJECT = {"a", "an", "the", "their", "its", "our", "these", "this", "how"}
LEAST_USES = 20
VERB_SHARE = 0.4
VERB_SHARE_WITHOUT_ARTICLES = 0.1
ARTICLE_SHARE = 0.01


def is_used_as_verb(before: str, word: str, lemma: str, after: str) -> bool:
    is_inflected = word != lemma and not word.endswith(("s", "er", "est", "a", "i"))  # nor a plural or a comparative
    return is_inflected or before in BEFORE_A_VERB or after in BEFORE_AN_OBJECT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=VERBS)
    options = parser.parse_args()
    uses: Counter[str] = Counter()
    as_verb: Counter[str] = Counter()
    after_article: Counter[str] = Counter()
    for document in read_documents([options.corpus]):
        words = re.findall(r"\w+|[^\w\s]", document.lower())
        for (before, word), (_, after) in pairwise(pairwise(words)):
            for _, lemma in tokens.spelled_terms(word) if word.isalpha() else ():
                uses[lemma] += 1
                as_verb[lemma] += is_used_as_verb(before, word, lemma, after)
                after_article[lemma] += word == lemma and before in ("a", "an", "the", "of")
    verbs = []
    for word, count in sorted(uses.items()):
        least_share = VERB_SHARE if after_article[word] >= ARTICLE_SHARE * count else VERB_SHARE_WITHOUT_ARTICLES
        if count >= LEAST_USES and as_verb[word] >= least_share * count:
            verbs.append(word)
    options.output.write_text("".join(f"{verb}\n" for verb in verbs), encoding="utf-8", newline="\n")
    print(f"{len(verbs):,} verbs")


if __name__ == "__main__":
    main()
