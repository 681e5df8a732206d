"""Games that have not been played: who would come with what rating, the chances, and the fairest sides."""
