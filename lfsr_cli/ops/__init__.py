"""Operations on pictures, which know nothing of files, rigs or models. Only `warp` and `filters` need torch."""
