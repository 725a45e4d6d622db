# The course kit. Its options are explained in book/teaching/instructors.md.
# Values reach the shell through the environment, so spaces and quotes in a path are safe.

.PHONY: assignments grade

KIT_OPTIONS = $(if $(SOURCES),--sources="$$SOURCES") \
	$(if $(TIME_LIMIT),--time-limit="$$TIME_LIMIT") \
	$(if $(MEMORY_LIMIT),--memory-limit="$$MEMORY_LIMIT")

assignments: $(ENV)
	@$(BIN)/python -m book._tools.grader release $(KIT_OPTIONS)

grade: $(ENV)
	$(if $(SUBMISSIONS),,$(error Name the directory to grade: make grade SUBMISSIONS=directory))
	@$(BIN)/python -m book._tools.grader grade "$$SUBMISSIONS" $(KIT_OPTIONS) \
		$(if $(GRADES),--grades="$$GRADES") $(if $(JOBS),--jobs="$$JOBS") \
		$(if $(ROSTER),--roster="$$ROSTER") $(if $(COLUMN),--column="$$COLUMN") \
		$(if $(filter yes,$(GROUP_WORK)),--group-work) $(if $(filter off,$(SANDBOX)),--no-sandbox)
