"""The regret benchmark: which way of choosing or combining gives the best classifier?"""
