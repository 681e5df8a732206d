"""Turbo tournaments, in which a team votes on each move: their ballots, their rating and their table."""
