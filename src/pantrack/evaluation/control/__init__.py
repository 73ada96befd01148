"""The whole loop in virtual time: scenarios, their scores, and the comparison of control laws."""
