"""True and predicted masks, in their stored forms. Nothing here imports torch."""
