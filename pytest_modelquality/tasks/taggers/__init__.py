"""What multilabel models and span taggers share: a row has any number of labels."""
