"""A scikit-learn text classifier, with a test for each message. The messages are made up.

No case asserts anything: each records its answer, and the gates judge them together.
"""

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TRAINING = {
    "refund": ["I want my money back", "refund this order", "I was charged twice", "return it"],
    "delivery": ["where is my parcel", "the delivery is late", "track my order", "not arrived"],
    "account": ["I forgot my password", "cannot log in", "change my email", "close my account"],
}
CASES = {
    "money-back": ("refund", "Can I get my money back for these shoes?"),
    "double-charge": ("refund", "You charged my card twice"),
    "refund-status": ("refund", "My order has not been refunded"),
    "returning": ("refund", "I am returning the jacket"),
    "reimburse": ("refund", "Please reimburse me"),
    "lost-parcel": ("delivery", "The parcel seems to be lost"),
    "tracking": ("delivery", "Is there a tracking number?"),
    "late": ("delivery", "It is three days late"),
    "never-arrived": ("delivery", "The box never arrived"),
    "courier": ("delivery", "When will the courier deliver?"),
    "reset": ("account", "How do I reset a password?"),
    "login": ("account", "The login page rejects me"),
    "new-email": ("account", "I have a new email address"),
    "delete": ("account", "Delete the account, please"),
    "locked": ("account", "My account is locked"),
}


@pytest.fixture(scope="module")
def model():
    pairs = [(text, intent) for intent, texts in TRAINING.items() for text in texts]
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    return make_pipeline(letters, LogisticRegression()).fit(*zip(*pairs, strict=True))


@pytest.mark.gate("accuracy", min=0.8)
@pytest.mark.gate("recall", cls="refund", min=0.6)
@pytest.mark.gate("no_regression", baseline="baseline.csv")
@pytest.mark.parametrize(("intent", "text"), list(CASES.values()), ids=list(CASES))
def test_intent(intent, text, model, record_prediction):
    record_prediction(label=intent, pred=model.predict([text])[0], text=text)
