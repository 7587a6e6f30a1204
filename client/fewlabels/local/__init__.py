"""Commands that run on this machine rather than over HTTP. They import the other packages lazily."""
