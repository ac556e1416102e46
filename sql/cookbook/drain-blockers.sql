-- Which disruption budgets would block a drain?
SELECT namespace, name, current_healthy AS healthy, desired_healthy AS needed, expected_pods
FROM disruption_budgets
WHERE disruptions_allowed = 0 AND expected_pods > 0
ORDER BY namespace, name
