"""The edits in an answer, and the files that they lead to. Nothing here touches a disk."""
