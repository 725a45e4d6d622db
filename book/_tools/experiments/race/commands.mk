.PHONY: race

# The replays use the predictions of `make everyday`, or make them.
race: $(ENV) $(EVERYDAY_DATA)
	OMP_NUM_THREADS=1 $(BIN)/python -m $(EXPERIMENTS).race
	$(BIN)/python -m $(EXPERIMENTS).speed --page-only
