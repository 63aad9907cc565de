"""One prompt's runs against each other and against their reference."""
