"""Background work. The jobs table is the truth; the broker only rings to say that there is some."""
