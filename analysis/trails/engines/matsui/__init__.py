"""Branch and bound for ciphers whose rounds are one layer of S-boxes, or one addition, and a linear map."""
