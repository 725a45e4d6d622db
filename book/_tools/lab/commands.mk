.PHONY: student-edition

student-edition: $(ENV)
	@$(BIN)/python -m book._tools.lab.student_edition $(if $(SOURCES),--sources="$$SOURCES")
