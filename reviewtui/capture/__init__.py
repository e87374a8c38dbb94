"""Making cases: from commits, chats and typed tools."""
