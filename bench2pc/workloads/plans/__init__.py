"""Plans: the sharing of each operation of a program on words."""
