"""The .model of SentencePiece."""
