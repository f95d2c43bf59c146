"""Work that arrives from a chat app. The worker connects, and each person's requests are runs on the queue."""
