"""Control laws, and the models of head and subject that they plan with."""
