"""The HTTP side: the API's routes, the page, and who may reach them."""
