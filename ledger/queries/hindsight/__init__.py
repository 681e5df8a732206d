"""Hindsight: each player's most probable strength on each day, given all the games, earlier and later."""
