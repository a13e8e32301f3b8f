# Counts which words the corpus uses for which. It needs no encoder, and no training settings.
kind: memory
