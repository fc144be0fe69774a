def test_ngrams_are_counted_across_documents_but_not_across_sentences(select_slots):
    slots = select_slots("Xyzzy left the train. ||||| The train left. Xyzzy, the printer.").slots
    unigrams, bigrams, _ = slots.ngrams
    # In encoding order: "The train left. Xyzzy, the printer. Xyzzy left the train."
    assert unigrams.document_counts[unigrams.word_ngram].tolist() == [2, 2, 2, 2, 2, 1, 2, 2, 2, 2]
    bigram_counts = bigrams.document_counts[bigrams.word_ngram] * bigrams.is_complete
    assert bigram_counts.tolist() == [2, 1, 0, 1, 1, 0, 1, 1, 2, 0]
