"""One module for each widget. All draw plain `Text`, so names never become markup."""
