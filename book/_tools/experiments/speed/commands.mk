.PHONY: bench

# Rewrites book/practice/speed-results.md. With one thread, CPU time is the time on one core.
bench: race
	OMP_NUM_THREADS=1 $(BIN)/python -m $(EXPERIMENTS).speed
